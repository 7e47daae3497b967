"""What a person must know to follow printed rules by hand and get the model's answer."""

from collections.abc import Mapping, Sequence
from typing import Any

from ruletree.conditions import category_texts
from ruletree.document import Inline, Joined, Message, say
from ruletree.model.fitted import Fitted
from ruletree.model.rule_list import RuleList
from ruletree.model.tree import Tree
from ruletree.rule_words import name_text, quote_if_ambiguous, quoted
from ruletree.schema import Column, Kind
from ruletree.text import percent

_SHARES = ("accuracy", "agreement", "fidelity", "score_fidelity")
_SEPARATOR = say("rules.reading.separator")


def order_note(predictor: Tree | RuleList) -> Message:
    return say(f"rules.order.{predictor.rule_order}")


def cutoff_notes(fitted: Fitted) -> list[Message]:
    """The cut-off, if there is one, and how it was chosen."""
    target, basis = fitted.schema.target, fitted.metadata.cutoff_basis
    if target.positive is None or target.cutoff is None:
        return []
    key = f"rules.cutoff.{basis if basis in ('f1', 'flag_rate', 'promise') else 'given'}"
    positive = quote_if_ambiguous(str(target.classes[target.positive]))
    promised = [
        say(f"rules.promise.{name}", value=f"{value:g}" if name == "min_lift" else f"{100 * value:.4g}%")
        for name in ("min_precision", "min_lift", "max_hit_rate")
        if basis == "promise" and isinstance(value := fitted.metadata.mined.get(name), float)
    ]
    return [say(key, positive=positive, cutoff=repr(target.cutoff)), *promised]


def outcome_notes(fitted: Fitted) -> list[Message]:
    """What the figures count, if the answers are not the true classes."""
    if (observed := fitted.schema.observed) is None or fitted.rule_stats is None:
        return []
    column = name_text(observed.name)
    if observed.positive is None:
        return [say("rules.observed.other", column=column)]
    positive = quote_if_ambiguous(str(observed.classes[observed.positive]))
    return [say("rules.observed.event", column=column, positive=positive)]


def weight_notes(fitted: Fitted) -> list[Message]:
    if fitted.rule_stats is None or (weighted := fitted.rule_stats.weighted) is None:
        return []
    kind = "number" if fitted.schema.measured_target.is_regression else "class"
    total = f"{weighted.sums.sum():,.10g}"
    return [say(f"rules.weighted.{kind}", column=name_text(weighted.column), total=total)]


def value_notes(predictor: Tree | RuleList) -> list[Message]:
    """How to read missing values, unknown categories and dates, in the columns that the rules use."""
    return value_notes_for(predictor.used_fields)


def value_notes_for(columns: Sequence[Column]) -> list[Message]:
    notes = []
    if with_missing := [column for column in columns if column.has_missing]:
        notes.append(say("rules.reading.gaps", columns=_names(with_missing)))
    fills = [
        f"{name_text(column.name)} = {quote_if_ambiguous(column.show(column.fill))}"
        for column in columns
        if column.fill is not None
    ]
    if fills:
        notes.append(say("rules.reading.fills", fills=Joined(fills, _SEPARATOR)))
    lists = [
        _listed(column, column.categories)
        for column in columns
        if column.kind in (Kind.TEXT, Kind.CODE) and not column.has_other
    ]
    if lists:
        notes.append(say("rules.reading.categories", lists=Joined(lists, _SEPARATOR)))
    if with_other := [column for column in columns if column.has_other]:
        notes.append(say("rules.reading.other", columns=_names(with_other)))
    notes += _spelling_notes(columns)
    if dates := [column for column in columns if column.kind is Kind.DATE]:
        notes.append(say("rules.reading.dates", columns=_names(dates)))
    return notes


def _spelling_notes(columns: Sequence[Column]) -> list[Message]:
    notes = []
    cased = [column for column in columns if column.kind is Kind.TEXT and _has_case(column)]
    for key, ignores_case in (("case_matters", False), ("case_ignored", True)):
        if named := [column for column in cased if column.ignores_case == ignores_case]:
            notes.append(say(f"rules.reading.{key}", columns=_names(named)))
    aliases = [
        f"{name_text(column.name)} {quoted(text)} = {quote_if_ambiguous(column.show(code))}"
        for column in columns
        for text, code in column.aliases
        if not column.ignores_case or text.lower() != column.show(code).lower()
    ]
    if aliases:
        notes.append(say("rules.reading.aliases", aliases=Joined(aliases, _SEPARATOR)))
    if markers := [_listed(column, column.missing_markers) for column in columns if column.missing_markers]:
        notes.append(say("rules.reading.markers", markers=Joined(markers, _SEPARATOR)))
    return notes


def _has_case(column: Column) -> bool:
    return any(text.lower() != text.upper() for text in column.listed_categories)


def _listed(column: Column, values: Sequence[str]) -> str:
    return f"{name_text(column.name)} {{{', '.join(category_texts(column, values))}}}"


def change_notes(summary: Mapping[str, Any], ranks: bool = False) -> list[Message]:
    """What a simplification changed. The summary may come from a file, so it may hold anything."""
    if not summary:
        return []
    shown: dict[str, Inline] = {
        name: value
        if isinstance(value, int)
        else percent(value)
        if name.startswith(_SHARES)
        else f"{value:.4g}"
        for name, value in summary.items()
        if isinstance(value, int | float)
    }
    is_compact, is_regression = summary.get("level") == "compact", "rms_difference" in shown
    has_truth = "accuracy" in shown or "rmse" in shown
    wanted = {
        "size": (True, "rules_before", "conditions_before"),
        "exact": (not is_compact,),
        "exact_auc": (not is_compact and shown.get("auc") != shown.get("auc_before"), "auc", "auc_before"),
        "auc": (is_compact and ranks, "rows", "auc", "auc_before"),
        "accuracy": (is_compact and not ranks, "rows", "accuracy", "accuracy_before", "agreement"),
        "rmse": (is_compact, "rows", "rmse", "rmse_before", "rms_difference"),
        "no_truth": (is_compact and not has_truth,),
        "fidelity": (not is_regression, "fidelity", "unseen_rows"),
        "number_fidelity": (is_regression, "fidelity", "unseen_rows", "unseen_rms_difference"),
        "compared_at_cutoff": (True, "compared_at_cutoff", "fidelity"),
        "score_fidelity": (True, "score_fidelity", "unseen_rows"),
        "no_fidelity": (bool(summary.get("imitates")) and "fidelity" not in shown,),
    }
    notes = [
        say(f"rules.changes.{key}", **shown)
        for key, (applies, *needed) in wanted.items()
        if applies and all(name in shown for name in needed)
    ]
    if isinstance(lost := summary.get("classes_never_predicted"), list):
        notes.append(
            say("rules.changes.lost", classes=Joined([quote_if_ambiguous(str(each)) for each in lost]))
        )
    return notes


def _names(columns: Sequence[Column]) -> Inline:
    return Joined([name_text(column.name) for column in columns])
