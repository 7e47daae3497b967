"""The local spellings of numbers and dates, as patterns that the exports share."""


def _number_pattern(mark: str, group: str) -> str:
    grouped = "|".join(f"[1-9][0-9]{{0,2}}(?:[{each}][0-9]{{3}})+" for each in (group, " ", "'"))
    lakhs = f"[1-9][0-9]?(?:[{group}][0-9]{{2}})+[{group}][0-9]{{3}}"
    digits = f"(?:[0-9]+|{grouped}|{lakhs})(?:[{mark}][0-9]*)?|[{mark}][0-9]+"
    return f"(?i)^[+-]?(?:(?:{digits})(?:e[+-]?[0-9]+)?|inf|infinity)$"


WITH_MARK = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_CURRENCY = "[$€£¥₹₩₽元]"
# Patterns and their replacements, which in this order leave a plain number.
SYMBOL_REWRITES = (
    ("[−–]", "-"),
    ("’", "'"),
    (rf"^([(+-]?){_CURRENCY} ?| ?{_CURRENCY}(\)?)$", r"\1\2"),
    (r"^\((.+)\)$|^(.+)-$", r"-\1\2"),
    (" ?%$", "e-2"),
)

EXCEL_FIRST_YEAR = 1930  # of the hundred in which it puts a two-digit year
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
TIME_PATTERN = r"(?:[ T,]+(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)? ?(?P<half>[ap]m)?"
TIME_PATTERN += r" ?(?P<zone>Z|UTC|[+-]\d\d(?::?\d\d)?)?)?"
DATE_PATTERNS = (
    r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
    r"(?P<day>\d\d?)(?:st|nd|rd|th)?[-/. ]+(?P<month>[a-z]{3,9})[-/., ]+(?P<year>\d{4}|\d\d)",
    r"(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})",
    # With dots or dashes, a short year would take in version numbers and sort codes.
    r"(?P<first>\d\d?)(?P<mark>[-/.])(?P<other>\d\d?)(?P=mark)(?P<year>\d{4}|(?<=/)\d\d)",
)
