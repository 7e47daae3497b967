"""Sizes past which input is refused. `docs/limits.md` states them for users."""

from ruletree.errors import RuleTreeError

ROWS = 60_000_000  # in memory
COLUMNS = 20_000
DATE_FORMATS = 8  # that a model keeps for a column; its SQL stops at any other
CLASSES = 1_000
CATEGORIES = 50_000
MAGNITUDE = 1e50  # of a target or a weight, whose fourth powers are summed
NODES = 50_000_000
TREES = 10_000
SCORECARD_CLASSES = 30
SCORECARD_CONDITIONS = 100
STUDENTS = 1_000  # in a class set
MODEL_BYTES = 1 << 30
RULE_TEXT_BYTES = 20_000_000  # of written rules or SQL
WRITTEN_RULES = 50_000  # once each "or" is multiplied out
RULE_NESTING = 100  # levels of brackets and CASE


def require_at_most(limit: int, count: int, what: str, way_out: str) -> None:
    """Refuse a `count` above `limit`. `what` reads like "column 'city' has {} categories"."""
    if count > limit:
        before, _, after = what.rpartition("{}")
        raise RuleTreeError(f"{before}{count:,}{after}; the limit is {limit:,}. {way_out}")
