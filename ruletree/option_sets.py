"""How an option is defined, once, for keywords, flags, estimator parameters and recorded commands."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from enum import Flag, auto
from functools import cache
from numbers import Integral, Real
from typing import Any, ClassVar, Self

from ruletree.errors import RuleTreeError, require_choice


class Scope(Flag):
    """The jobs that use an option. Any other job refuses it, and has no flag for it."""

    LEARN = auto()  # fit, derive, and an audit that learns its model
    FIT = auto()  # as LEARN, but not derive
    IMPORT = auto()
    FROM_MODEL = auto()  # an import of another library's model, and not of written rules
    COMPARE = auto()
    CLASSIFIER = auto()
    REGRESSOR = auto()
    EXACT = auto()  # simplifying a saved model without changing an answer
    COMPACT = auto()
    SURROGATE = auto()
    AUDIT_MODEL = auto()  # an audit of an existing model
    PREDICT = auto()
    CHECK = auto()
    MINE = auto()
    STRATEGY = auto()  # counting a model's rules on a table
    EXERCISE = auto()
    MONITOR = auto()

    COMMANDS = LEARN | COMPARE
    LEARNERS = COMMANDS | CLASSIFIER | REGRESSOR
    RULE_SEARCH = COMPACT | SURROGATE
    SIMPLIFIERS = EXACT | RULE_SEARCH


EVERY_SCOPE = ~Scope(0)


@dataclass(frozen=True)
class Option:
    """All that is known of one option, beside the type of its field."""

    help: str
    default: Any = None
    flag: type = str  # its type on the command line; `list` is names, kept as a tuple
    name: str = ""  # filled in from its field

    # Its values
    choices: tuple[str, ...] = ()
    least: float = 0
    most: float | None = None
    normalise: Callable[[Any], Any] | None = None  # to the one form that other code sees; may refuse
    accepts: str | None = None  # its type as a keyword, where that is wider than the field's
    repeated: bool = False  # the flag may be given several times
    metavar: str | None = None

    # Where it applies
    scope: Scope | None = None  # None: its set's default
    advice: Mapping[Scope, str] = field(default_factory=dict)  # what to do instead, in a job that refuses it
    needs: tuple[str, tuple[str, ...]] | None = None  # another option, and the values that it must have
    algorithms: tuple[str, ...] = ()  # the only ones that take it
    others: str = "has no use for it"  # what is true of the other algorithms
    for_trees: bool = False  # it says how a tree is grown or pruned, so a scorecard refuses it
    for_files: bool = False  # a table that is already in memory has no use for it
    sets: str | None = ""  # the field of a Recipe that it sets; by default, any of the same name

    # What is kept of it
    saved: bool = True  # in the model
    inherited: bool = False  # by compact rules made later from the model
    shapes_splits: bool = False  # so an audit that refits the root passes it on
    reweighs_classes: bool = False  # so an audit expects skewed probabilities
    is_file: bool = False  # it may name one
    spell: Callable[[Any], str | None] | None = None  # its value in a recorded command; None omits the flag

    @property
    def long_flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def description(self) -> str:
        if not self.choices:
            return self.help
        quote = str if all(choice[0].isalnum() for choice in self.choices) else repr
        return f"{self.help} One of: {', '.join(map(quote, self.choices))}."

    def applies_to(self, scope: Scope) -> bool:
        return self.scope is None or bool(self.scope & scope)

    def checked(self, value: Any) -> Any:
        """`value` in its normal form, or a refusal."""
        if value is None:
            return self.default
        if self.normalise is not None:
            value = self.normalise(value)
        if self.choices:
            value = value.lower() if isinstance(value, str) else value
            require_choice(self.name, value, self.choices)
        elif self.flag is list:
            several = hasattr(value, "__iter__") and not isinstance(value, str)
            return tuple(map(str, value)) if several else (str(value),)
        elif self.flag is bool:
            if value not in (True, False):
                raise RuleTreeError(f"{self.name} must be True or False, not {value!r}.")
            return bool(value)
        elif self.flag in (int, float):
            return self._number(value)
        return value

    def _number(self, value: Any) -> Any:
        whole, most = self.flag is int, 1e18 if self.most is None else self.most
        if not isinstance(value, Integral if whole else Real) or not self.least <= float(value) <= most:
            span = f"of at least {self.least}" if self.most is None else f"from {self.least} to {most}"
            raise RuleTreeError(f"{self.name} must be a {'whole ' * whole}number {span}, not {value!r}.")
        return self.flag(value)

    def arguments(self, value: Any) -> list[str]:
        """The words that give `value` on a command line. A file loses its folder."""
        flag = self.long_flag
        if self.spell is not None:
            return [] if (text := self.spell(value)) is None else [flag, text]
        if self.flag is bool:
            return [flag if value else f"--no-{flag[2:]}"]
        if self.is_file and not isinstance(value, float):
            is_path = isinstance(value, str | os.PathLike) and "\n" not in str(value)
            return [flag, os.path.basename(os.path.abspath(value)) if is_path else self.name.upper()]
        if isinstance(value, tuple | list):
            return [word for each in value for word in (flag, str(each))]
        if isinstance(value, Mapping):
            return [flag, (";" if self.repeated else ",").join(_pairs(value))]
        return [flag, f"{value:.15g}" if self.flag is float else str(value)]


def _pairs(entries: Mapping[Any, Any]) -> Iterator[str]:
    """As the flags spell them: "bad=5", "bad:good=5" and "age=20,30"."""
    for key, value in entries.items():
        if isinstance(value, Mapping):
            yield from (f"{key}:{inner}={each}" for inner, each in value.items())
        else:
            left = ":".join(map(str, key)) if isinstance(key, tuple) else key
            yield f"{left}={','.join(map(str, value)) if isinstance(value, list | tuple) else value}"


def option(help: str, default: Any = None, flag: type = str, **rest: Any) -> Any:
    """A field of a `CheckedOptions`. The arguments are those of `Option`."""
    return field(default=default, metadata={"option": Option(help, default, flag, **rest)})


@dataclass(frozen=True, kw_only=True)
class CheckedOptions:
    """A set of options, each checked and in its normal form."""

    default_scope: ClassVar[Scope] = EVERY_SCOPE

    def __post_init__(self) -> None:
        for name, each in self.definitions().items():
            object.__setattr__(self, name, each.checked(getattr(self, name)))

    @classmethod
    @cache
    def definitions(cls) -> dict[str, Option]:
        found = {each.name: each.metadata["option"] for each in fields(cls)}
        return {
            name: replace(each, name=name, scope=each.scope or cls.default_scope)
            for name, each in found.items()
        }

    @classmethod
    def take(cls, keywords: dict[str, Any]) -> Self:
        """Build from the keywords that belong here, and remove those from `keywords`."""
        return cls(**{name: keywords.pop(name) for name in cls.definitions() if name in keywords})

    def given(self, where: Callable[[Option], object] = bool) -> dict[str, Any]:
        """The options that differ from their defaults, among those whose definition passes `where`."""
        values = ((each, getattr(self, name)) for name, each in self.definitions().items() if where(each))
        return {
            each.name: value
            for each, value in values
            if type(value) is not type(each.default) or value != each.default
        }

    def outside(self, scope: Scope) -> list[Option]:
        """The given options that a job of this scope does not use."""
        return [self.definitions()[name] for name in self.given(lambda each: not each.applies_to(scope))]

    def unmet_needs(self) -> list[str]:
        """The given options that need another option to have another value."""
        return list(self.given(lambda each: each.needs and getattr(self, each.needs[0]) not in each.needs[1]))

    def arguments(self) -> list[str]:
        """The words that give these options on a command line."""
        definitions = self.definitions()
        return [word for name, value in self.given().items() for word in definitions[name].arguments(value)]
