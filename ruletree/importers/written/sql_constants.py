"""The constants of a SQL expression."""

import operator
from collections.abc import Callable
from decimal import Decimal, DecimalException

from sqlglot import exp

from ruletree.importers.written.constants import seconds_of
from ruletree.importers.written.sql_text import line_of
from ruletree.importers.written.syntax import Constant, ConstantForm
from ruletree.sql.dialect import Dialect

# Division is left out: engines differ on 7 / 2.
_ARITHMETIC: dict[type, Callable[..., Decimal]] = {
    exp.Add: operator.add,
    exp.Sub: operator.sub,
    exp.Mul: operator.mul,
}
_DAYS = (exp.Date, exp.TsOrDsToDate, exp.DateStrToDate)
_MOMENTS = (*_DAYS, exp.Timestamp, exp.Datetime, exp.StrToDate, exp.StrToTime, exp.TimeStrToTime)
_ISO_FORMATS = ("", "%Y-%m-%d", "%Y/%m/%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M:%S.%f")
_TYPES = exp.DataType.Type


def constant_of(node: exp.Expr, dialect: Dialect) -> Constant | None:
    """None if `node` reads a column, or if engines may differ on its value."""
    match node:
        case exp.Literal() if not node.is_string:
            return Constant(
                node.name.lstrip("0") or "0" if node.name.isdigit() else node.name,
                ConstantForm.BARE,
                line_of(node),
            )
        case exp.Null():
            return null_at(node)
        case exp.Boolean():
            return Constant("true" if node.this else "false", ConstantForm.BARE, line_of(node))
        case exp.Literal() | exp.National() | exp.RawString() | exp.ByteString():
            is_null = not node.name and dialect.name == "oracle"
            return Constant(node.name, ConstantForm.NULL if is_null else ConstantForm.QUOTED, line_of(node))
        case exp.Introducer() if (
            isinstance(node.expression, exp.HexString) and len(node.expression.name) % 2 == 0
        ):
            text = bytes.fromhex(node.expression.name).decode(errors="replace")
            return Constant(text, ConstantForm.QUOTED, line_of(node))
        case exp.Introducer():
            return constant_of(node.expression, dialect)
        case exp.Column() | exp.Case() | exp.Predicate() | exp.Connector() | exp.Query():
            return None
    arguments = [each for each in node.iter_expressions() if not isinstance(each, exp.DataType)]
    constants: list[Constant] = []
    for each in arguments:
        if (constant := constant_of(each, dialect)) is None:
            return None
        constants.append(constant)
    try:
        return _folded(node, constants) if constants else None
    except (DecimalException, ValueError, OverflowError):
        return None


def _folded(node: exp.Expr, constants: list[Constant]) -> Constant | None:
    """The value of a function of constants, where every engine agrees on it."""
    first, texts = constants[0], [each.text for each in constants]
    to = node.to if isinstance(node, exp.Cast) else None
    if isinstance(node, exp.Paren) or (to is not None and first.form is ConstantForm.NULL):
        return first
    if any(each.form is ConstantForm.NULL for each in constants):
        return None
    if isinstance(node, _MOMENTS) or (to is not None and to.is_type(*exp.DataType.TEMPORAL_TYPES)):
        if seconds_of(texts[0]) is None or "".join(texts[1:]) not in _ISO_FORMATS:
            return None
        return first._replace(text=texts[0][:10] if takes_the_day(node) else texts[0], form=ConstantForm.BARE)
    if isinstance(node, exp.Anonymous) and node.name in ("toDate32", "toDateTime64"):  # ClickHouse
        is_utc = set(texts[1:]) <= {"0", "UTC"} and seconds_of(texts[0]) is not None
        text = texts[0][:10] if node.name == "toDate32" else texts[0]
        return first._replace(text=text, form=ConstantForm.BARE) if is_utc else None
    is_float = to is not None and to.is_type(_TYPES.DOUBLE, _TYPES.FLOAT)
    if is_float or (isinstance(node, exp.Anonymous) and node.name.upper() == "TO_BINARY_DOUBLE"):
        return first._replace(text=repr(float(texts[0])), form=ConstantForm.BARE)
    if isinstance(node, exp.Chr) or (isinstance(node, exp.Anonymous) and node.name.upper() == "NCHAR"):
        return first._replace(text="".join(chr(int(text)) for text in texts), form=ConstantForm.QUOTED)
    if all(each.form is ConstantForm.QUOTED for each in constants):
        is_joined = isinstance(node, exp.DPipe | exp.Add | exp.Concat)
        return first._replace(text="".join(texts)) if is_joined else None
    if node.key in ("neg", "pos"):
        return first._replace(
            text=str(Decimal(texts[0]).copy_negate() if node.key == "neg" else Decimal(texts[0]))
        )
    if type(node) in _ARITHMETIC:
        return first._replace(text=str(_ARITHMETIC[type(node)](*map(Decimal, texts))), form=ConstantForm.BARE)
    return None


def null_at(node: exp.Expr) -> Constant:
    return Constant("NULL", ConstantForm.NULL, line_of(node))


def takes_the_day(node: exp.Expr) -> bool:
    """Whether `node` converts to a date, dropping the time."""
    return isinstance(node, _DAYS) or (isinstance(node, exp.Cast) and node.to.is_type(_TYPES.DATE))
