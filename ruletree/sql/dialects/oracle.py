"""The dialect of Oracle Database."""

import re
from decimal import Decimal

from ruletree.errors import RuleTreeError
from ruletree.notices import warn
from ruletree.schema import number_text
from ruletree.sql.column_types import Stored
from ruletree.sql.dialect import UpperCaseDialect
from ruletree.sql.quoting import Case
from ruletree.sql.scopes import SqlScope

_QUOTED_OR_COMMENT = re.compile(r"""("[^"]*"|'[^']*')|--.*""")


class OracleCrossApply(SqlScope):
    """Names values by CROSS APPLY over DUAL."""

    opening = "CROSS APPLY (SELECT"
    closing = "FROM DUAL) {alias}"


class Oracle(UpperCaseDialect):
    """Where Oracle differs from standard SQL."""

    title = "Oracle"
    booleans, has_booleans = ("0", "1"), False
    most_list_items = 1_000
    double_type = "BINARY_DOUBLE"

    # Empty text is NULL, and a NULL in the list would keep NOT IN from ever being true.
    missing_words = tuple(filter(None, UpperCaseDialect.missing_words))
    holds_text = "REGEXP_LIKE(DUMP({0}), '^Typ=(1|96) ')"
    strict_time = "TO_DATE({0}, 'YYYY-MM-DD HH24:MI:SS')"
    whole_days = "TRUNC({0})"
    whole_seconds = "{0}"
    number_or_null = "CAST({0} AS BINARY_DOUBLE DEFAULT NULL ON CONVERSION ERROR)"

    own_types = {"date": Stored.TIMESTAMP, "float|real|double": Stored.WIDE_DECIMAL, "boolean": Stored.OTHER}
    is_nan, is_not_nan = "{0} IS NAN", "{0} IS NOT NAN"
    without_nan = "NANVL({0}, NULL)"
    in_utc = "SYS_EXTRACT_UTC({0})"

    scope_type = OracleCrossApply
    one_row_suffix = " FROM DUAL"
    most_tests = most_flat_tests = 30_000  # a CASE takes 65,535 arguments
    most_columns = 1_000

    def quote(self, name: str) -> str:
        if '"' in name:
            raise RuleTreeError(f"Oracle allows no double quote in a name, as in {name!r}. Rename it.")
        return super().quote(name)

    def string(self, text: str) -> str:
        """SQL*Plus and SQL Developer would take & for a variable, even between quotes."""
        pieces = [
            self.character.format(ord("&")) if each == "&" else super(Oracle, self).string(each)
            for each in re.findall("&|[^&]+", text)
        ]
        return self.concatenated(pieces) if len(pieces) > 1 else "".join(pieces) or "''"

    def for_clients(self, script: str) -> str:
        """They do so in a comment too. In a name, & cannot be avoided."""
        script = _QUOTED_OR_COMMENT.sub(lambda found: found[1] or found[0].replace("&", "＆"), script)
        if "&" in script:
            warn("A name in the SQL has an &. In SQL*Plus or SQL Developer, run SET DEFINE OFF first.")
        return script

    def double(self, value: float) -> str:
        # With no decimal point, whose character depends on the session.
        negative, digits, exponent = Decimal(number_text(value)).as_tuple()
        return f"TO_BINARY_DOUBLE('{'-' * negative}{''.join(map(str, digits))}e{exponent}')"

    def text(self, cell: str) -> str:
        return f"TO_CHAR({cell})"

    def moment(self, cell: str, truncated: str) -> str:
        """A date's text follows the session's settings, so only character columns are read as text."""
        text = f"REGEXP_REPLACE(REPLACE({self.trimmed(cell)}, 'T', ' '), '[.][0-9]+$')"
        form = "'YYYY-MM-DD HH24:MI:SS'"
        stored = f"TO_CHAR(CAST({cell} AS TIMESTAMP), {form})"
        moment = Case((f"NOT {self.holds_text.format(cell)}", stored), (self.is_filled(cell), text))
        return truncated.format(self.strict_time.format(moment))


DIALECT = Oracle()
