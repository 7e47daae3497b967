"""The training profile in a model file."""

from collections.abc import Collection
from math import isclose
from typing import Any

from ruletree.model.profile import BinShares, TrainingProfile
from ruletree.model.serialization.schema import require_values
from ruletree.model.serialization.validation import is_rising, numbers, record, require, typed
from ruletree.schema import Column, Schema

_SCORE = Column("the score")


def write_profile(profile: TrainingProfile, schema: Schema, used: Collection[int]) -> dict[str, Any]:
    names = [schema.columns[at].name for at in used]
    columns = {name: _write_shares(profile.columns[name]) for name in names if name in profile.columns}
    score = {} if profile.score is None else {"score": _write_shares(profile.score)}
    hits = {} if profile.hits is None else {"hits": list(profile.hits)}
    return {"rows": int(profile.rows), "columns": columns, **score, **hits}


def _write_shares(bins: BinShares) -> dict[str, Any]:
    lists = {"edges": bins.edges, "shares": bins.shares, "span": bins.span or ()}
    written = {name: [float(each) + 0.0 for each in values] for name, values in lists.items() if len(values)}
    return written | ({"unlisted": list(bins.unlisted)} if bins.unlisted else {})


def read_profile(value: Any, schema: Schema, used: Collection[int], rules: int) -> TrainingProfile:
    """`rules` is 0 for an ensemble."""
    fields = record(value, "'profile'", ("rows", "columns"), ("score", "hits"))
    require(
        0 < typed(fields["rows"], int, "the profile's 'rows'") < 2**53, "the profile's 'rows' is no count"
    )
    columns = {schema.columns[at].name: schema.columns[at] for at in used}
    listed = record(fields["columns"], "the profile's 'columns'", (), columns)
    hits = numbers(fields["hits"], "'hits'") if "hits" in fields else None
    if hits is not None:
        require(
            0 < len(hits) == rules and _are_shares(hits), "the profile's 'hits' are not a share for each rule"
        )
    return TrainingProfile(
        fields["rows"],
        {name: _read_shares(each, columns[name]) for name, each in listed.items()},
        _read_shares(fields["score"], _SCORE) if "score" in fields else None,
        hits,
    )


def _are_shares(values: tuple[float, ...]) -> bool:
    return min(values) >= 0 and isclose(sum(values), 1, abs_tol=1e-6)


def _read_shares(value: Any, column: Column) -> BinShares:
    what = f"the profile of {column.name!r}"
    fields = record(value, what, ("shares",), ("edges", "span") if column.is_ordered else ("unlisted",))
    shares, edges, span = (numbers(fields.get(name, []), repr(name)) for name in ("shares", "edges", "span"))
    bins = len(edges) + 1 if column.is_ordered else len(column.categories)
    require(len(shares) == bins + 1, f"{what} needs a share for each bin, and one for missing values")
    require(_are_shares(shares), f"the shares in {what} do not add up to 1")
    is_span = not span or (len(span) == 2 and span[0] <= span[1])
    require(is_rising(edges) and is_span, f"the edges or the span in {what} do not rise")
    require_values(column, (*edges, *span))
    unlisted = tuple(
        typed(each, str, "a category") for each in typed(fields.get("unlisted", []), list, "'unlisted'")
    )
    return BinShares(shares, edges, (span[0], span[1]) if span else None, unlisted)
