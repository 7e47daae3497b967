"""Which options a function takes. Its keywords, its command's flags and its help all come from here."""

import inspect
import textwrap
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from ruletree.errors import RuleTreeError, suggestion
from ruletree.option_sets import EVERY_SCOPE, CheckedOptions, Option, Scope

Set = TypeVar("Set", bound=CheckedOptions)
Documented = TypeVar("Documented", bound=Callable[..., Any])


class ParsedKeywords:
    """One call's options, by set: `given[ReadOptions]`."""

    def __init__(self, sets: Mapping[type, Any]) -> None:
        self._sets = sets

    def __getitem__(self, kind: type[Set]) -> Set:
        return self._sets[kind]


class Signature:
    """The options that one function and its command take: those of `sets` that apply to `scope`.

    `job` names it in refusals. `positional` are the options that the function has as parameters of its own.
    """

    def __init__(
        self,
        job: str,
        *sets: type[CheckedOptions],
        scope: Scope = EVERY_SCOPE,
        positional: tuple[str, ...] = (),
    ) -> None:
        self.job, self.sets, self.scope, self.positional = job, sets, scope, positional
        self._known = {name: each for kind in sets for name, each in kind.definitions().items()}
        self._defaults = {kind: kind() for kind in sets}
        self.options = {name: each for name, each in self._known.items() if each.applies_to(scope)}

    def parse(self, keywords: Mapping[str, Any], **positional: Any) -> ParsedKeywords:
        """Check the keywords. One that is unknown, or that this job would not use, is refused."""
        keywords = {**keywords, **positional}
        for name in keywords:
            if name not in self._known:
                hint = suggestion(name, self.options) if self.options else f"{self.job} takes none."
                raise RuleTreeError(f"There is no option {name!r}. {hint}")
        sets = dict(self._defaults)
        for kind in self.sets if keywords else ():
            if own := {name: value for name, value in keywords.items() if name in kind.definitions()}:
                sets[kind] = kind(**own)
                for unused in sets[kind].outside(self.scope):
                    advice = unused.advice.get(self.scope, "Leave it out.")
                    raise RuleTreeError(f"{unused.name} does not apply to {self.job}. {advice}")
        return ParsedKeywords(sets)

    @property
    def keywords(self) -> dict[str, Option]:
        """The options that the function takes through `**`."""
        return {name: each for name, each in self.options.items() if name not in self.positional}

    def documents(self, function: Documented) -> Documented:
        """List the keywords in the docstring of `function` and in its signature, for `help` and notebooks."""
        lines = ["Other Parameters", "----------------"]
        for name, each in self.keywords.items():
            lines += [
                name,
                *textwrap.wrap(each.description, 100, initial_indent="    ", subsequent_indent="    "),
            ]
        before, heading, after = (inspect.getdoc(function) or "").partition("Examples\n--------")
        function.__doc__ = "\n".join([before.rstrip(), "", *lines, "", heading + after])
        if inspect.isfunction(function):
            shown, keyword = inspect.signature(function), inspect.Parameter.KEYWORD_ONLY
            own = [each for each in shown.parameters.values() if each.kind is not each.VAR_KEYWORD]
            own += [
                inspect.Parameter(name, keyword, default=each.default) for name, each in self.keywords.items()
            ]
            function.__signature__ = shown.replace(parameters=own)  # type: ignore[attr-defined]
        return function
