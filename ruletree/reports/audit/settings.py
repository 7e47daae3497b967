"""An audit's options, and its TOML file: who answers for the model, and when a finding is raised."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import date
from pathlib import Path
from typing import Any

from ruletree.errors import RuleTreeError, suggestion
from ruletree.files import FilePath
from ruletree.option_sets import CheckedOptions, Scope, option
from ruletree.options import language_option, templates_option

SEVERITIES = ("high", "medium", "low")


@dataclass(frozen=True, kw_only=True)
class AuditOptions(CheckedOptions):
    """What an audit takes beside the learning options."""

    model: Any = option(
        "Audit this model instead of learning one: ours, or any file that `import` reads.", is_file=True
    )
    test: Any = option(
        "A table of rows that the model never sees. Default: hold out some of DATA.", is_file=True
    )
    holdout: float | None = option(
        "The share of DATA to hold out; 0 for none. Default: 0.25, unless DATA is under 120 rows.",
        flag=float,
        most=0.9,
        scope=Scope.LEARN,
    )
    time_column: str | None = option(
        "A column of dates or periods: the latest rows are the test.", metavar="NAME"
    )
    protected: tuple[str, ...] = option("Columns whose groups are compared. May be repeated.", (), list)
    favourable: Any = option(
        "The class that people want, or 'high' or 'low'. "
        "Needed with --protected, unless a name such as 'approved' settles it."
    )
    config: Any = option(
        "A TOML file with the purpose, owner and reviewer, and the findings' thresholds.", is_file=True
    )
    lang: str = language_option()
    templates: Any = templates_option()
    dialect: str = option("The dialect of classifier.sql. Default: sqlite.", "sqlite")
    table: str = option("The table that classifier.sql reads. Default: data.", "data")


@dataclass(frozen=True, kw_only=True)
class Ownership:
    """What only people can say. None is printed as a blank."""

    title: str | None = None
    purpose: str | None = None
    population: str | None = None
    excluded_uses: str | None = None
    owner: str | None = None
    reviewer: str | None = None
    decision: str | None = None
    next_review: str | None = None
    source: str | None = None
    period: str | None = None


def _share(help: str, default: float) -> Any:
    return option(help, default, float, least=0, most=1)


@dataclass(frozen=True, kw_only=True)
class FindingThresholds(CheckedOptions):
    """Rules of thumb, not legal tests."""

    overfit_gap: float = _share("Training AUC, accuracy or R² above the held-out one.", 0.05)
    thin_rule_rows: int = option("The fewest held-out rows that test a rule.", 30, int, least=0)
    calibration_gap: float = _share("The mean gap between predicted and observed rates.", 0.05)
    calibration_ratio: float = option("Observed over expected events, or the reverse.", 1.25, float, least=1)
    bias_share: float = _share("A regression's mean error, over its target's standard deviation.", 0.10)
    flagged_ratio: float = _share("The flagged share over the event rate, where no cut-off is set.", 0.25)
    novel_share: float = _share("Rows out of a column's training range, or with a new category.", 0.01)
    share_ratio: float = option(
        "The factor by which a hit rate, or the share of missing values, may change.", 1.5, float, least=1
    )
    drift_watch: float = option("The PSI to watch.", 0.10, float, least=0)
    drift_high: float = option("The PSI that is high.", 0.25, float, least=0)
    root_share: float = _share("The share of refits that must keep the root's column.", 0.70)
    leakage_auc: float = _share("One column's AUC, or its R² on the target's ranks.", 0.95)
    repeated_share: float = _share("Held-out rows that repeat training rows, beyond chance.", 0.10)
    proxy_v: float = _share("Cramér's V with a protected column.", 0.5)
    disparity_ratio: float = _share("A group's favourable rate over the highest group's.", 0.8)
    small_group_rows: int = option("The fewest rows for a group's rates to count.", 30, int, least=0)


@dataclass(frozen=True)
class Settings:
    ownership: Ownership = Ownership()
    thresholds: FindingThresholds = FindingThresholds()


def read_settings(config: FilePath | Mapping[str, Any] | None) -> Settings:
    """From a TOML file, or from the mapping that it would give."""
    if config is None:
        return Settings()
    source = "config" if isinstance(config, Mapping) else str(config)
    try:
        return _settings(dict(config) if isinstance(config, Mapping) else _parse(Path(config)))
    except RuleTreeError as fault:
        raise RuleTreeError(f"{source}: {fault}") from None


def _parse(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise RuleTreeError(f"{error.strerror}.") from None
    except UnicodeDecodeError:
        raise RuleTreeError("this is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise RuleTreeError(f'this is not TOML: {error}. Write lines such as owner = "Risk team".') from None


def _settings(entries: dict[str, Any]) -> Settings:
    thresholds = entries.pop("thresholds", {})
    if not isinstance(thresholds, Mapping):
        raise RuleTreeError("'thresholds' must be a table. Start it with the line [thresholds].")
    _refuse_strays(entries, Ownership, FindingThresholds, "below")
    _refuse_strays(thresholds, FindingThresholds, Ownership, "above")
    texts = {name: _text(name, value) for name, value in entries.items()}
    return Settings(Ownership(**texts), FindingThresholds(**thresholds))


def _refuse_strays(entries: Mapping[str, Any], home: Any, other: Any, side: str) -> None:
    known = [each.name for each in fields(home)]
    for name in entries:
        if name in (each.name for each in fields(other)):
            raise RuleTreeError(f"{name!r} belongs {side} the line [thresholds].")
        if name not in known:
            raise RuleTreeError(f"there is no setting {name!r}. {suggestion(str(name), known)}")


def _text(name: str, value: Any) -> str | None:
    parts = value if isinstance(value, list) else [value]
    if not all(isinstance(part, str | int | date) for part in parts):
        raise RuleTreeError(f"{name!r} must be text in quotation marks, or a date.")
    return "; ".join(" ".join(str(part).split()) for part in parts) or None
