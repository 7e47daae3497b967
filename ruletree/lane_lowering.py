"""Teaches numba the operations of `lanes`, as LLVM's portable vector instructions. Importing it does that."""

import operator
from collections.abc import Callable
from functools import wraps
from math import log, sqrt
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, overload, register_model, type_callable

from ruletree import lanes
from ruletree.kernel_linking import CALLEE_COMPILER
from ruletree.lanes import LANES, as_floats, lane, lane_numbers, maximum, permuted, select, splat

_INDEX = ir.IntType(32)
_ELEMENTS = {types.float64: ir.DoubleType(), types.int64: ir.IntType(64), types.boolean: ir.IntType(1)}


class Lanes(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = types.int64 if isinstance(element, types.Integer) else element
        self.vector = ir.VectorType(_ELEMENTS[self.element], LANES)
        super().__init__(f"Lanes({self.element})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, kind.vector)


_FLOATS, _INTEGERS, _MASK = Lanes(types.float64), Lanes(types.int64), Lanes(types.boolean)


class _Call:
    """One call that is being compiled."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.builder, self.values = context, builder, values
        self.types, self.result = signature.args, signature.return_type

    def number(self, at: int, kind: Any = types.int64) -> Any:
        return self.context.cast(self.builder, self.values[at], self.types[at], kind)

    def lanes(self, at: int, kind: Any) -> Any:
        """An argument as lanes: a number goes to all of them."""
        if isinstance(self.types[at], Lanes):
            return self.values[at]
        first = self.builder.insert_element(kind.vector(None), self.number(at, kind.element), _INDEX(0))
        return self.builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))

    def address(self) -> Any:
        """Of eight elements of the first argument, an array, from the second on."""
        array = self.context.make_array(self.types[0])(self.context, self.builder, self.values[0])
        start = self.number(1)
        if self.context.enable_boundscheck:
            for index in (start, self.builder.add(start, start.type(LANES - 1))):
                cgutils.do_boundscheck(self.context, self.builder, index, array.nitems)
        vector = ir.VectorType(self.context.get_data_type(self.types[0].dtype), LANES)
        return self.builder.bitcast(self.builder.gep(array.data, [start]), vector.as_pointer())


def _defines(function: Any, typer: Any, *signatures: Any) -> Callable[[Callable[[_Call], Any]], None]:
    def define(emit: Callable[[_Call], Any]) -> None:
        type_callable(function)(lambda context: typer)
        for signature in signatures:
            lower_builtin(function, *signature)(lambda *call: emit(_Call(*call)))

    return define


def _among(*operands: Any) -> Lanes | None:
    """The one kind of lanes among the operands."""
    kinds = {each for each in operands if isinstance(each, Lanes)}
    return kinds.pop() if len(kinds) == 1 else None


def _loaded(array: Any, start: Any) -> Lanes | None:
    return Lanes(array.dtype) if array.layout == "C" and array.dtype in _ELEMENTS else None


@_defines(lanes.load, _loaded, (types.Array, types.Integer))
def _load(call: _Call) -> Any:
    return call.builder.load(call.address(), align=1)


@_defines(lanes.store, lambda array, start, stored: types.none, (types.Array, types.Integer, Lanes))
def _store(call: _Call) -> Any:
    call.builder.store(call.values[2], call.address(), align=1)
    return call.context.get_dummy_value()


@_defines(splat, lambda number: Lanes(number), (types.Number,))
def _splat(call: _Call) -> Any:
    return call.lanes(0, call.result)


@_defines(lane_numbers, lambda: _INTEGERS, ())
def _lane_numbers(call: _Call) -> Any:
    return _INTEGERS.vector(list(range(LANES)))


@_defines(lane, lambda given, number: given.element, (Lanes, types.Integer))
def _lane(call: _Call) -> Any:
    return call.builder.extract_element(call.values[0], call.number(1))


@_defines(select, lambda mask, chosen, otherwise: _among(chosen, otherwise), (Lanes, types.Any, types.Any))
def _select(call: _Call) -> Any:
    return call.builder.select(call.values[0], call.lanes(1, call.result), call.lanes(2, call.result))


@_defines(permuted, lambda given, numbers: given, (Lanes, Lanes))
def _permuted(call: _Call) -> Any:
    (given, numbers), builder, built = call.values, call.builder, call.result.vector(None)
    for at in map(_INDEX, range(LANES)):
        element = builder.extract_element(given, builder.extract_element(numbers, at))
        built = builder.insert_element(built, element, at)
    return built


@_defines(lanes.compressed, lambda given, mask: given, (_INTEGERS, Lanes))
def _compressed(call: _Call) -> Any:
    vector = _INTEGERS.vector
    signature, name = (
        ir.FunctionType(vector, [vector, _MASK.vector, vector]),
        "llvm.experimental.vector.compress.v8i64",
    )
    return call.builder.call(
        cgutils.get_or_insert_function(call.builder.module, signature, name), [*call.values, vector(None)]
    )


@_defines(lanes.compresses_quickly, lambda: types.boolean, ())
def _compresses_quickly(call: _Call) -> Any:
    return ir.IntType(1)("+avx512f" in call.context.codegen().magic_tuple()[2])


@_defines(lanes.mask_bits, lambda mask: types.int64, (Lanes,))
def _mask_bits(call: _Call) -> Any:
    return call.builder.zext(call.builder.bitcast(call.values[0], ir.IntType(LANES)), ir.IntType(64))


@_defines(as_floats, lambda given: _FLOATS, (Lanes,))
def _as_floats(call: _Call) -> Any:
    return call.builder.sitofp(call.values[0], _FLOATS.vector)


def _same_bits(given: Any) -> Any:
    """Floats read as integers, or integers as floats."""


@_defines(_same_bits, lambda given: _INTEGERS if given == _FLOATS else _FLOATS, (Lanes,))
def _bit_cast(call: _Call) -> Any:
    return call.builder.bitcast(call.values[0], call.result.vector)


_OPERANDS = ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes))


def _define_arithmetic(function: Any, for_integers: str, for_floats: str = "") -> None:
    @_defines(function, lambda left, right: _among(left, right), *_OPERANDS)
    def emit(call: _Call) -> Any:
        operands = call.lanes(0, call.result), call.lanes(1, call.result)
        if call.result == _FLOATS:  # a product and a sum may fuse
            return getattr(call.builder, for_floats)(*operands, flags=["contract"])
        return getattr(call.builder, for_integers)(*operands)


def _define_comparison(function: Any, sign: str) -> None:
    @_defines(function, lambda left, right: _among(left, right) and _MASK, *_OPERANDS)
    def emit(call: _Call) -> Any:
        kind = _among(*call.types)
        compare = call.builder.fcmp_ordered if kind == _FLOATS else call.builder.icmp_signed
        return compare(sign, call.lanes(0, kind), call.lanes(1, kind))


_define_arithmetic(operator.add, "add", "fadd")
_define_arithmetic(operator.sub, "sub", "fsub")
_define_arithmetic(operator.mul, "mul", "fmul")
_define_arithmetic(operator.truediv, "", "fdiv")
_define_arithmetic(operator.and_, "and_")
_define_arithmetic(operator.or_, "or_")
_define_arithmetic(operator.xor, "xor")
_define_arithmetic(operator.lshift, "shl")
_define_arithmetic(operator.rshift, "ashr")
_define_comparison(operator.lt, "<")
_define_comparison(operator.gt, ">")
_define_comparison(operator.ge, ">=")
_define_comparison(operator.eq, "==")


def _composes(function: Any) -> Callable[[Any], None]:
    """Defines `function` by the operations above."""

    def define(body: Any) -> None:
        options: Any = {
            "forceinline": True,
            "_nrt": False,
            "error_model": "numpy",
            "pipeline_class": CALLEE_COMPILER,
        }
        overload(function, jit_options=options)(wraps(body)(lambda *arguments: body))

    return define


@_composes(maximum)
def _maximum(one: Any, other: Any) -> Any:
    return select(one > other, one, other)


@_composes(lanes.largest)
def _largest(given: Any) -> Any:
    halves = maximum(given, permuted(given, lane_numbers() ^ 4))
    quarters = maximum(halves, permuted(halves, lane_numbers() ^ 2))
    return max(lane(quarters, 0), lane(quarters, 1))


@_composes(lanes.total)
def _total(given: Any) -> Any:
    halves = given + permuted(given, lane_numbers() ^ 4)
    quarters = halves + permuted(halves, lane_numbers() ^ 2)
    return lane(quarters, 0) + lane(quarters, 1)


@_composes(lanes.running_sum)
def _running_sum(given: Any) -> Any:
    numbers = lane_numbers()
    twos = given + select(numbers >= 1, permuted(given, numbers - 1 & 7), 0)
    fours = twos + select(numbers >= 2, permuted(twos, numbers - 2 & 7), 0)
    return fours + select(numbers >= 4, permuted(fours, numbers - 4 & 7), 0)


_ROOT_HALF_BITS = int(np.float64(sqrt(0.5)).view(np.int64))
_ATANH_SERIES = tuple(2 / log(2) / power for power in range(1, 18, 2))


@_composes(lanes.log2)
def _log2(given: Any) -> Any:
    """The exponent, plus a series for a mantissa between √½ and √2. It is within 1e-15."""
    exponent = _same_bits(given) - _ROOT_HALF_BITS >> 52
    mantissa = _same_bits(_same_bits(given) - (exponent << 52))
    ratio, (c0, c1, c2, c3, c4, c5, c6, c7, c8) = (mantissa - 1.0) / (mantissa + 1.0), _ATANH_SERIES
    z = ratio * ratio
    even = (((c8 * (z * z) + c6) * (z * z) + c4) * (z * z) + c2) * (z * z) + c0
    odd = ((c7 * (z * z) + c5) * (z * z) + c3) * (z * z) + c1
    return (odd * z + even) * ratio + as_floats(exponent)
