"""Link-time optimisation for kernels: each is optimised once, together with all that it calls.

By itself numba optimises and emits every callee, and then does so again inside each caller. The methods
overridden here are private to numba. Should they go, kernels compile in its usual, slower way.
"""

from typing import Any

import llvmlite.binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


def _relinked(module: Any, before: tuple[str, ...], after: str) -> Any:
    for function in module.functions:
        if not function.is_declaration and function.linkage.name in before:
            function.linkage = after
    return module


class _CalleeLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        _relinked(self._final_module, ("external", "linkonce_odr"), "available_externally")  # emits nothing

    def _get_module_for_linking(self) -> Any:
        return _relinked(self._final_module.clone(), ("available_externally",), "linkonce_odr")


class _KernelLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        # Internal functions lose their unused arguments, and numba passes seven for each array.
        module = _relinked(self._final_module, ("linkonce_odr",), "internal")
        ours = [each for each in module.functions if each.name.startswith("_ZN8ruletree")]
        if not any("lane_lowering" in each.name for each in ours):
            super()._optimize_final_module()
            return
        # A loop in a small function keeps its variables in registers, so only `inlined_kernel`s are inlined.
        for function in ours:
            if function.linkage.name == "internal" and b"alwaysinline" not in b" ".join(function.attributes):
                function.add_function_attribute("noinline")
        # Long loops here use lanes already. The rest are short, and unrolling them only adds branches.
        tuning = llvm.create_pipeline_tuning_options(speed_level=3)
        tuning.loop_unrolling = tuning.loop_vectorization = tuning.slp_vectorization = False
        passes = llvm.create_pass_builder(self._codegen._tm, tuning)
        passes.getModulePassManager().run(module, passes)


def _compiler_into(library_class: Any) -> Any:
    class Linking(Compiler):
        def __init__(self, typing: Any, target: Any, library: Any, *others: Any) -> None:
            library = library_class(target.codegen(), "kernel")
            library.enable_object_caching()
            super().__init__(typing, target, library, *others)

    return Linking


CALLEE_COMPILER, KERNEL_COMPILER = _compiler_into(_CalleeLibrary), _compiler_into(_KernelLibrary)
