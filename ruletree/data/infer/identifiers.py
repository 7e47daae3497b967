"""Identifier detection: telling columns that name their rows from columns that describe them."""

import re
from enum import Enum, auto

from ruletree.data.cells.summary import Content, Summary

# With more values than this, most of them rare, a column is not a set of categories.
_MANY_VALUES = 20
# With more values than this, a column with a name such as "customer" lists people rather than kinds of them.
_FEW_KINDS = 10
_FEWEST_ROWS = 6
# In fewer rows, 1, 2, 3... may well be the values of a textbook's x1.
_FEWEST_NUMBERED_ROWS = 20
_MOST_ROWS_REMOVED = 0.2  # from a numbered table
_LARGEST_ANSWER = 99_999  # under a name such as "address" or "phone": years there, or minutes on it
_LEAST_SHARE_PERSONAL = 0.8

_PEOPLE = (
    "person|customer|cust|client|patient|employee|emp|student|user|member|passenger|applicant|borrower"
    "|(?:policy|card|account) ?holder"
)
_RECORDS = "account|acct|order|loan|invoice|contract|claim|application|transaction|session|device|serial"

# Each of these may also be a question, with a few words for answers: has one, or of which kind.
_CONTACT = (
    r"(?:^| )(?:e ?mail(?: ?addr(?:ess)?)?|passport|(?:tele|cell|mobile)?phone|mobile|tel|fax|address)"
    r"(?: \d+)?$|(?:邮箱|电话|電話|手机|护照|地址|住址)$"
)
_PERSONAL = re.compile(
    rf"{_CONTACT}|(?:^| )(?:ssn|iban|mrn|nino|social security(?: no| number)?)(?: |$)"
    r"|(?:^| )(?:(?:account|acct|card|phone|telephone|mobile|policy|customer|passport|licen[cs]e"
    r"|insurance|nhs) ?(?:no|nr|num|number)|(?:national|tax) id)$"
    r"|(?:账号|帳號|卡号|证号|證號|手机号|号码|號碼|身份证|身份證|身分證)$"
)
_SURE = re.compile(
    rf"{_PERSONAL.pattern}|(?:^| )(?:ids|uid|uuid|guid|rowid|identifier"
    rf"|(?:first|last|full|sur|given|family|maiden|nick|{_PEOPLE}) ?name)$|(?:^| )id(?: |$)"
    rf"|(?:{_PEOPLE}|{_RECORDS})id$"
    r"|(?:编号|序号|学号|工号|单号|客户号|合同号|流水号|姓名|用户名|客户名称?|編號|序號|[^\x00-\x7f]id)$"
)
_ABOUT_AN_ID = re.compile(
    r"^(?:has|is|owns?|with|valid|flag|same|(?:years|months|days|time) (?:at|since)) |^(?:是否|有)"
    r"| (?:type|kind|verified|valid|status|match|flag|count|length|age)$"
)
_PERSON = re.compile(
    rf"^(?:name|{_PEOPLE}|account|acct|login|vin|名字|客户|用户|患者|借款人|申请人)$"
    rf"|(?:^| )(?:rid|pid|sid|tid|(?:{_PEOPLE}) ?(?:no|nr|num|number|code|key|ref))$"
    rf"|(?:^| )(?:{_RECORDS}) ?(?:no|nr|num|number|key|ref)$"
    r"|(?:kunden|konto|personal|patienten|vertrags) ?(?:nr|nummer)$"
)
_ROW_LABEL = re.compile(r"^(?:index|idx|level 0|unnamed \d+|row|rownames|row ?(?:no|nr|num|number|index))$")
_LIKELY = re.compile(
    rf"{_PERSON.pattern}|{_ROW_LABEL.pattern}"
    r"|(?:^| )(?:no|key|code|ref|reference|serial|ticket|name)$|(?:nr|num|number|nummer|号|编码|名称|名字)$"
    r"|^(?:record|obs|observation|case|sample|example|instance|subject|item|sn|sno|sku|样本|样例)$"
)
_PLACEHOLDER = re.compile(r"^(?:[a-z]|feat|feature|var|col|column|attr|attribute|field)? ?\d+$")
_MONEY = re.compile(
    r"收入|金额|价格|房价|售价|工资|租金|余额"
    r"|(?:^| )(?:amount|amt|income|salary|wages?|balance|debt|price|cost|rent|revenue|sales|assets)(?: |$)"
)
_QUANTITY = re.compile(
    rf"{_MONEY.pattern}|^[a-z]$|年龄|年份|数量|时间|分数"
    r"|(?:^| )(?:age|years?|months?|weeks?|days|hours?|minutes?|time|duration|tenure|experience|dose|size"
    r"|total|value|score|points|count|quantity|units|level|rank"
    r"|length|width|height|depth|weight|volume|distance|speed|rate|load|temp|temperature"
    r"|signal)(?: |$)"
)
_PERSONAL_VALUE = re.compile(
    r"[^@\s]+@[^@\s]+\.[a-z]{2,}"  # email
    r"|\d{3}-\d\d-\d{4}"  # US social security number
    r"|\+\d[\d ().-]{8,}\d|\(?\d{3}\)?[ .-]\d{3,4}[ .-]\d{4}|1[3-9]\d{9}"  # telephone
    r"|[1-9]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dx]"  # Chinese identity card
    r"|[3-6]\d{3}(?:[ -]?\d{4}){3}"  # payment card
    r"|[a-z]{2}\d\d(?: ?[a-z\d]{4})(?: ?\d{4}){2,6}[ \da-z]{0,5}"  # IBAN
    r"|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{32,}"  # UUID, hash
    r"|(?:\d{1,3}\.){3}\d{1,3}",  # IP address
    re.IGNORECASE,
)
UNNAMED = "unnamed_{}"


class NameKind(Enum):
    """How nearly unique the values of an identifier are."""

    EVERY_ROW = auto()  # each row has its own value
    MOST_ROWS = auto()  # a few rows share each value, as a family shares a ticket
    REPEATED = auto()  # any number do, as a customer's orders share the customer


def words_of(name: str) -> str:
    """A name as lower-case words: "PassengerId" and "passenger_id" are both "passenger id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub("[#№]", " number ", name.strip() or "index"))
    return " ".join(re.findall(r"[^\W_]+", spaced)).lower()


def is_called_an_id(name: str) -> bool:
    return bool(_SURE.search(words_of(name)) or _LIKELY.search(words_of(name)))


def is_called_an_amount(name: str) -> bool:
    """As "price" is, and "price_band" and "price_id" are not."""
    return bool(_MONEY.search(words_of(name).rpartition(" ")[2]))


def is_personal(column: Summary) -> bool:
    """Whether an identifier's values point to people outside the table too, as row numbers do not."""
    return bool(_PERSONAL.search(words_of(column.name))) or _has_personal_values(column)


def naming(
    column: Summary,
    rows: int,
    is_first: bool = False,
    is_regression: bool = False,
    may_count_rows: bool = False,
) -> NameKind | None:
    """How a column identifies rows, if it does. `may_count_rows`: 1, 2, 3... can be an id under any name."""
    text = column.content is Content.TEXT
    if not text and not column.whole:
        return None
    words, called = words_of(column.name), is_called_an_id(column.name)
    is_plain = _has_personal_values(column)
    if not (text or called or is_plain):
        counts = may_count_rows and _is_row_number(column, words, rows, is_first, is_regression)
        return NameKind.EVERY_ROW if counts else None
    distinct, known = column.distinct, column.known
    if distinct == known and (known > 1 if called else known > 2 and rows >= _FEWEST_ROWS):
        return NameKind.EVERY_ROW
    if is_plain or _is_named_identifier(column, words):
        return NameKind.REPEATED
    return NameKind.MOST_ROWS if distinct > max(_MANY_VALUES, known * (0.5 if text else 0.9)) else None


def _has_personal_values(column: Summary) -> bool:
    if column.content is Content.TEXT:
        values = [text.strip() for text in column.examples]
    elif _QUANTITY.search(words_of(column.name)):
        return False
    else:
        values = [f"{end:.0f}" for end in column.span]
    matches = sum(bool(_PERSONAL_VALUE.fullmatch(value[:100])) for value in values)
    return matches > 0 and matches >= _LEAST_SHARE_PERSONAL * len(values)


def _is_named_identifier(column: Summary, words: str) -> bool:
    """Whether its name makes it one, however often its values repeat."""
    text = column.content is Content.TEXT
    if _ROW_LABEL.search(words):  # tables that were joined end to end, each with its own row numbers
        if text or not (words.startswith(("unnamed", "level")) or column.distinct > _FEW_KINDS):
            return False
        return words != "index" or column.span[0] in (0, 1)
    if _PERSON.search(words):
        return column.distinct > _FEW_KINDS
    if not _SURE.search(words) or _ABOUT_AN_ID.search(words):
        return False
    if not text:
        return column.span[1] > (_LARGEST_ANSWER if re.search(_CONTACT, words) else 1)
    if column.distinct <= 2 and {each.strip().lower() for each in column.examples} <= {
        *"yn是否有无",
        "yes",
        "no",
    }:
        return False
    are_answers = column.distinct <= _FEW_KINDS and not any(
        re.search(r"\d{3}|@", each) for each in column.examples
    )
    return not (are_answers and re.search(_CONTACT, words))


def _is_row_number(column: Summary, words: str, rows: int, is_first: bool, is_regression: bool) -> bool:
    """Measurements can be all different, even sorted. Only a plain count from 0 or 1 is suspect."""
    # R calls a saved table's row names X.
    is_from_r = column.name == "X" and is_first and not is_regression and rows >= _FEWEST_NUMBERED_ROWS
    if is_from_r and column.counts_rows:
        return True
    is_placeholder = bool(_PLACEHOLDER.search(words))
    # In a regression, a count with a name of its own is as often a dose or a step.
    if _QUANTITY.search(words) or (is_regression and not is_placeholder):
        return False
    if rows < _FEWEST_NUMBERED_ROWS:
        return is_first and not is_placeholder and column.counts_rows
    lowest, highest = column.span
    if not is_placeholder:
        return (is_first or highest >= rows - 1) and column.counts_rows
    if is_first and column.counts_rows:
        return True
    # The rows may have been shuffled or thinned out since they were numbered.
    is_dense = 0 <= lowest <= highest * _MOST_ROWS_REMOVED / 4 and rows - 1 <= highest <= rows / (
        1 - _MOST_ROWS_REMOVED
    )
    return is_dense and (is_first or not is_regression) and column.distinct == rows
