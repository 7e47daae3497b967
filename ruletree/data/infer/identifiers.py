"""Identifier detection: telling columns that name their rows from columns that describe them."""

import re
from enum import Enum, auto

from ruletree.data.cells.summary import Content, Summary

# With more values than this, most of them rare, a column is not a set of categories.
_MANY_VALUES = 20
# With more values than this, a column that is called an id is one, even if they repeat.
_MANY_IDS = 100
_FEWEST_ROWS = 6

_SURE = re.compile(
    r"(?:^| )(?:ids|uid|uuid|guid|rid|pid|sid|tid|rowid|identifier|ssn|iban|mrn|e ?mail(?: address)?|passport"
    r"|(?:tele)?phone|(?:account|card|phone|mobile|policy|customer|passport) (?:no|nr|num|number)"
    r"|(?:first|last|full|sur|user|customer|client|patient|employee) ?name)$|(?:^| )id(?: |$)"
    r"|(?:user|cust|customer|client|order|passenger|patient|member|account|emp|employee|student|loan)id$"
    r"|(?:编号|序号|学号|工号|单号|账号|卡号|证号|手机号|号码|姓名|身份证|邮箱|电话|編號|序號"
    r"|[^\x00-\x7f]id)$"
)
_LIKELY = re.compile(
    r"(?:^| )(?:no|key|code|ref|reference|serial|ticket|name)$|(?:nr|num|number|nummer|号|编码|名称|名字)$"
    r"|^(?:index|idx|level 0|unnamed \d+|row|rownames|record|obs|observation|case|sample|example|instance"
    r"|subject|item|customer|patient|student|account|acct|sn|sno|sku|样本|样例)$"
)
_QUANTITY = re.compile(
    r"^(?:[a-z]|feat|feature|var|col)? ?\d*$|年龄|数量|时间|收入|分数"
    r"|(?:^| )(?:age|years?|months?|weeks?|days|hours?|minutes?|time|duration|tenure|experience|dose|size"
    r"|amount|income|salary|balance|debt|price|cost|total|value|score|points|count|quantity|units|level|rank"
    r"|length|width|height|depth|weight|volume|distance|speed|rate|load|temp|temperature|signal)(?: |$)"
)
UNNAMED = "unnamed_{}"


class NameKind(Enum):
    """How nearly unique a column's values must be to count as an identifier."""

    EVERY_ROW = auto()  # each row has its own value
    MOST_ROWS = auto()  # a few rows share each value, as a family shares a ticket


def words_of(name: str) -> str:
    """A name as lower-case words: "PassengerId" and "passenger_id" are both "passenger id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub("[#№]", " number ", name.strip() or "index"))
    return " ".join(re.findall(r"[^\W_]+", spaced)).lower()


def is_called_an_id(name: str) -> bool:
    return bool(_SURE.search(words_of(name)) or _LIKELY.search(words_of(name)))


def naming(column: Summary, rows: int, may_count_rows: bool) -> NameKind | None:
    """How a column identifies rows, if it does. `may_count_rows`: 1, 2, 3... is an id under any name."""
    text = column.content is Content.TEXT
    if not text and not column.whole:
        return None
    words = words_of(column.name)
    sure, called = bool(_SURE.search(words)), is_called_an_id(column.name)
    if not text and not called:
        # Measurements can be all different, even sorted. Only a plain count is suspect.
        suspect = may_count_rows and not _QUANTITY.search(words) and column.counts_rows
        return NameKind.EVERY_ROW if suspect else None
    distinct, known = column.distinct, column.known
    if distinct == known and (known > 1 if called else known > 2 and rows >= _FEWEST_ROWS):
        return NameKind.EVERY_ROW
    mostly_unique = distinct > _MANY_VALUES and distinct > known * (0.5 if text or sure else 0.9)
    return NameKind.MOST_ROWS if mostly_unique or (sure and distinct > _MANY_IDS) else None
