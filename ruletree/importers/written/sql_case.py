"""A SQL CASE as written rules, with SQL's own meaning of NULL. Nothing is executed."""

import operator
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sqlglot import ErrorLevel, exp

from ruletree import limits
from ruletree.conditions import MIRRORED_SIGNS
from ruletree.data.parse import grammar
from ruletree.importers.written.constants import number_of, seconds_of
from ruletree.importers.written.sql_constants import constant_of, null_at, takes_the_day
from ruletree.importers.written.sql_readers import (
    ExportedReaders,
    changes_only_case,
    rule_names,
    tests_for_nan,
)
from ruletree.importers.written.sql_scopes import definition, find_case
from ruletree.importers.written.sql_text import (
    OUR_HEADING,
    dialect_of,
    line_comments,
    line_of,
    parse_statement,
    room_to_recurse,
)
from ruletree.importers.written.syntax import (
    MAKE_IT_A_COLUMN,
    ColumnTest,
    Constant,
    ConstantForm,
    Formula,
    IsTrue,
    Junction,
    LineError,
    Negation,
    WrittenRule,
    WrittenRules,
    both,
    either,
)
from ruletree.notices import inform
from ruletree.schema import Column, Kind
from ruletree.sql.dialect import Dialect

_SIGNS: dict[type, str] = {exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">=", exp.EQ: "in"}
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "in": operator.eq}
_EXACT_COLLATIONS = ("", "c", "posix", "binary", "utf8mb4_bin", "latin1_general_100_bin2")


class _Cell(NamedTuple):
    """A column of the table, as an operand."""

    name: str
    line: int
    letter_case: str | None = None


class _Branch(NamedTuple):
    """A value is a list of these. The first whose guard is true applies, and the last one's always is."""

    guard: Formula
    operand: _Cell | Constant
    line: int


def read_case(text: str, dialect: str | None, alias: str | None) -> WrittenRules:
    engine = dialect_of(text, dialect)
    is_ours = OUR_HEADING in text
    with room_to_recurse():
        case, name = find_case(parse_statement(text, engine), alias)
        translator = _Translator(engine, ExportedReaders(engine) if is_ours else None)
        written, branches = translator.written, translator.value(case)
    names = rule_names(text) if is_ours else line_comments(text)
    rules_on = Counter(line for _, _, line in branches)
    for guard, answer, line in branches:
        if isinstance(answer, _Cell):
            raise LineError(
                answer.line,
                f"the answer is the column {answer.name!r}, and a rule's answer is a constant. "
                "If it is meant as text, put it in single quotes.",
            )
        named = names.get(line) if is_ours or rules_on[line] == 1 else None
        written.rules.append(WrittenRule(guard, answer, line, named))
    written.target = name
    if is_ours and (heading := text.partition("\n")[0]).startswith("-- Predicts "):
        written.target = heading.removeprefix("-- Predicts ").rpartition(" by ")[0].strip('"') or name
    if (select := case.parent_select) is not None and select.args.get("where"):
        inform("The query's WHERE is no part of the rules: they answer every row.")
    if engine.name in ("mysql", "tsql") and not is_ours and translator.compares_text:
        inform(f"Text is matched exactly, though {engine.title}'s usual collations ignore letter case.")
    return written


class _Translator:
    def __init__(self, dialect: Dialect, readers: ExportedReaders | None) -> None:
        self.written, self.compares_text = WrittenRules(is_sql=True), False
        self._dialect, self._readers = dialect, readers
        self._names: dict[str, str] = {}
        self._tables: dict[str, str] = {}
        self._definitions: dict[int, list[_Branch]] = {}
        self._steps = 0

    def formula(self, node: exp.Expr) -> Formula:
        found = self._affirmed(node := node.unnest() if isinstance(node, exp.Paren) else node)
        return Negation(found) if node.args.get("negate") else found

    def _affirmed(self, node: exp.Expr) -> Formula:
        this, other = node.args.get("this"), node.args.get("expression")
        if self._readers is not None and (asks_for_nan := tests_for_nan(node)) is not None:
            return not asks_for_nan  # to the rules, NaN is NULL
        match node:
            case exp.And() | exp.Or():
                return (both if isinstance(node, exp.And) else either)(*map(self.formula, node.flatten()))
            case exp.Not():
                return Negation(self.formula(node.this))
            case exp.Xor() if this and other:
                left, right = self.formula(this), self.formula(other)
                return either(both(left, Negation(right)), both(Negation(left), right))
            case exp.Is() if isinstance(other, exp.Boolean):
                return IsTrue(self.formula(node.this) if other.this else Negation(self.formula(node.this)))
            case exp.Is() if isinstance(other, exp.Null):
                return self._is_null(self.value(node.this))
            case exp.NullSafeEQ() | exp.NullSafeNEQ():
                same = self._not_distinct(self.value(node.this), self.value(node.expression), node)
                return same if isinstance(node, exp.NullSafeEQ) else Negation(same)
            case exp.Between():
                value, ends = self.value(node.this), [self.value(node.args[end]) for end in ("low", "high")]
                orders = [ends, ends[::-1]] if node.args.get("symmetric") else [ends]
                return either(
                    *(
                        both(self._compared(value, ">=", low, node), self._compared(value, "<=", high, node))
                        for low, high in orders
                    )
                )
            case exp.In() if not any(map(node.args.get, ("query", "unnest", "field"))):
                return self._among(node.this, node.expressions)
            case exp.EQ() if isinstance(other, exp.Any) and isinstance(other.this.unnest(), exp.Array):
                return self._among(node.this, other.this.unnest().expressions)
            case exp.NEQ():
                return Negation(
                    self._compared(self.value(node.this), "in", self.value(node.expression), node)
                )
            case _ if type(node) in _SIGNS:
                sign = _SIGNS[type(node)]
                return self._compared(self.value(node.this), sign, self.value(node.expression), node)
            case exp.Like() | exp.ILike() | exp.SimilarTo() | exp.RegexpLike():
                raise self._refusal(node, f"List the categories that are meant with IN. {MAKE_IT_A_COLUMN}")
            case exp.Predicate():
                raise self._refusal(node)
        return self._over(self.value(node), _truth)

    def value(self, node: exp.Expr) -> list[_Branch]:
        """What `node` stands for: a column or a constant, or one of several."""
        if (constant := constant_of(node, self._dialect)) is not None:
            return [_Branch(True, constant, constant.line)]
        if self._readers is not None and (read := self._readers.column_read_by(node)) is not None:
            return self._exported(*read)
        match node:
            case exp.Column():
                return self._column(node)
            case exp.Paren() | exp.Subquery() | exp.Alias():
                return self.value(node.this)
            case exp.Select() if self._readers is not None and len(node.expressions) == 1:
                return self.value(node.expressions[0])
            case exp.Case():
                return self._case(node)
            case exp.If():
                return self._first(
                    [(self.formula(node.this), node.args["true"], node)], node.args.get("false"), node
                )
            case exp.Nvl2():
                is_known = Negation(self._is_null(self.value(node.this)))
                return self._first([(is_known, node.args["true"], node)], node.args.get("false"), node)
            case exp.DecodeCase():
                subject, *rest = node.expressions
                pairs = zip(rest[::2], rest[1::2], strict=False)
                value = self.value(subject)
                whens = [(self._not_distinct(value, self.value(one), node), then, one) for one, then in pairs]
                return self._first(whens, rest[-1] if len(rest) % 2 else None, node)
            case exp.Coalesce():
                *earlier, last = map(self.value, [node.this, *node.expressions])
                known = [_guarded(Negation(self._is_null(each)), each) for each in earlier]
                return self._counted([*(branch for each in known for branch in each), *last], node)
            case exp.Nullif():
                value = self.value(node.this)
                equal = self._compared(value, "in", self.value(node.expression), node)
                return [_Branch(equal, null_at(node), line_of(node)), *value]
            case exp.Predicate() | exp.Connector() | exp.Not():
                truth, line = self.formula(node), line_of(node)
                answers = [
                    (truth, Constant("true", ConstantForm.BARE, line)),
                    (Negation(truth), Constant("false", ConstantForm.BARE, line)),
                ]
                return [_Branch(guard, answer, line) for guard, answer in (*answers, (True, null_at(node)))]
        return self._converted(node)

    def _converted(self, node: exp.Expr) -> list[_Branch]:
        """A function that leaves a value as ruletree reads it, or changes only its letter case."""
        arguments = [each for each in node.iter_expressions() if not isinstance(each, exp.DataType)]
        is_unary, to = len(arguments) == 1, node.to if isinstance(node, exp.Cast) else None
        is_day = is_unary and takes_the_day(node)
        keeps = is_unary and (
            isinstance(node, exp.Trim | exp.Upper | exp.Lower)
            or (to is not None and not to.expressions and to.is_type("double", "text"))
        )
        keeps |= (
            isinstance(node, exp.Trim) and len(arguments) == 2 and node.expression == exp.Literal.string(" ")
        )
        keeps |= isinstance(node, exp.Collate) and node.expression.name.lower() in _EXACT_COLLATIONS
        folds = self._readers is not None and changes_only_case(node)
        if not (keeps or is_day or folds):
            raise self._refusal(node)
        branches = self.value(node.this)
        for position, (guard, operand, line) in enumerate(branches):
            if isinstance(node, exp.Upper | exp.Lower):
                if isinstance(operand, Constant):
                    operand = operand._replace(text=getattr(operand.text, node.key)())
                else:
                    operand = operand._replace(letter_case=node.key)
            elif folds and isinstance(operand, _Cell):
                operand = operand._replace(letter_case="lower")
            elif is_day and isinstance(operand, _Cell):
                self.written.notes_on(operand.name, line).kind = Kind.DATE
            branches = [*branches[:position], _Branch(guard, operand, line), *branches[position + 1 :]]
        return branches

    def _exported(self, cell: exp.Column, column: Column) -> list[_Branch]:
        operand = self._cell(cell)
        notes = self.written.notes_on(operand.name, operand.line)
        notes.kind = notes.kind or column.kind
        return [_Branch(True, operand, operand.line)]

    def _column(self, node: exp.Column) -> list[_Branch]:
        if (defined := definition(node)) is None:
            return [_Branch(True, self._cell(node), line_of(node))]
        if id(defined) not in self._definitions:
            self._definitions[id(defined)] = self._defined(node, defined)
        return self._definitions[id(defined)]

    def _defined(self, node: exp.Column, defined: exp.Expr) -> list[_Branch]:
        try:
            return self.value(defined)
        except LineError:
            is_new_name = all(
                each.name.casefold() != node.name.casefold() for each in defined.find_all(exp.Column)
            )
            if not is_new_name or self._readers is not None or defined.find(exp.Case):
                raise
        inform(f"The query works out {node.name!r} itself. For the rules it is an input: make it a column.")
        return [_Branch(True, _Cell(node.name, line_of(node)), line_of(node))]

    def _cell(self, node: exp.Column) -> _Cell:
        if not isinstance(node.this, exp.Identifier) or not node.name:
            raise self._refusal(node)
        line, is_quoted = line_of(node), node.this.quoted
        key = self._dialect.name_key(node.name) if is_quoted else self._dialect.name_key(node.name.lower())
        # We export `age` as "AGE" where that is what the engine makes of the name.
        was_folded = self._readers is not None and self._dialect.quote(node.name.lower())[1:-1] == node.name
        name = self._names.setdefault(key, node.name.lower() if was_folded else node.name)
        if node.table and self._tables.setdefault(name, node.table.casefold()) != node.table.casefold():
            select = node.parent_select
            if select is None or select.args.get("joins"):
                raise LineError(line, f"two tables have a column {name!r}. Give each a name of its own.")
        return _Cell(name, line)

    def _case(self, node: exp.Case) -> list[_Branch]:
        subject = None if node.this is None else self.value(node.this)
        whens = [
            (
                self.formula(each.this)
                if subject is None
                else self._compared(subject, "in", self.value(each.this), each),
                each.args["true"],
                each,
            )
            for each in node.args["ifs"]
        ]
        return self._first(whens, node.args.get("default"), node)

    def _first(
        self, whens: Sequence[tuple[Formula, exp.Expr, exp.Expr]], default: exp.Expr | None, node: exp.Expr
    ) -> list[_Branch]:
        branches: list[_Branch] = []
        for guard, result, when in whens:
            *inner, last = _guarded(guard, self.value(result))
            branches += [*inner, last if inner else last._replace(line=line_of(when))]
        otherwise = [_Branch(True, null_at(node), 0)] if default is None else self.value(default)
        return self._counted([*branches, *otherwise], node)

    def _among(self, subject: exp.Expr, members: Sequence[exp.Expr]) -> Formula:
        value, listed = self.value(subject), [self.value(each) for each in members]
        constants = [
            each[0].operand for each in listed if len(each) == 1 and isinstance(each[0].operand, Constant)
        ]
        if len(constants) < len(listed):
            return either(*(self._compared(value, "in", each, subject.parent or subject) for each in listed))
        return (
            self._over(value, lambda operand: self._test(operand, "in", constants, subject))
            if listed
            else False
        )

    def _compared(self, left: list[_Branch], sign: str, right: list[_Branch], node: exp.Expr) -> Formula:
        def pair(one: _Cell | Constant, other: _Cell | Constant) -> Formula:
            if isinstance(other, Constant):
                return self._test(one, sign, [other], node)
            if isinstance(one, Constant):
                return self._test(other, MIRRORED_SIGNS.get(sign, sign), [one], node)
            raise self._refusal(node, f"{MAKE_IT_A_COLUMN} Text goes in single quotes.")

        return self._over(left, lambda one: self._over(right, lambda other: pair(one, other)))

    def _not_distinct(self, left: list[_Branch], right: list[_Branch], node: exp.Expr) -> Formula:
        equal = IsTrue(self._compared(left, "in", right, node))
        return either(equal, both(self._is_null(left), self._is_null(right)))

    def _is_null(self, value: list[_Branch]) -> Formula:
        return self._over(
            value,
            lambda each: (
                ColumnTest(each.name, each.line, "missing")
                if isinstance(each, _Cell)
                else each.form is ConstantForm.NULL
            ),
        )

    def _test(
        self, operand: _Cell | Constant, sign: str, constants: list[Constant], node: exp.Expr
    ) -> Formula:
        if isinstance(operand, Constant):
            return either(*(self._constants_compared(operand, sign, each, node) for each in constants))
        self.compares_text |= any(
            each.form is ConstantForm.QUOTED and number_of(each.text) is None for each in constants
        )
        return ColumnTest(operand.name, operand.line, sign, constants, operand.letter_case)

    def _constants_compared(self, one: Constant, sign: str, other: Constant, node: exp.Expr) -> bool | None:
        if ConstantForm.NULL in (one.form, other.form):
            return None
        are_texts = one.form is other.form is ConstantForm.QUOTED
        for read in (seconds_of,) if are_texts else (seconds_of, _number_or_truth):
            if (left := read(one.text)) is not None and (right := read(other.text)) is not None:
                return bool(_COMPARE[sign](left, right))
        if sign != "in":
            raise self._refusal(node, "It compares text by size. List the categories that are meant with IN.")
        return one.text == other.text

    def _over(self, value: list[_Branch], test: Callable[[_Cell | Constant], Formula]) -> Formula:
        """A test of whichever operand applies."""
        self._counted(value, None)
        if len(value) == 1:
            return test(value[0].operand)
        # Halving keeps the formula shallow, however many branches there are.
        first, second = value[: len(value) // 2], value[len(value) // 2 :]
        in_first = IsTrue(either(*(each.guard for each in first)))
        return either(
            both(in_first, self._over(first, test)), both(Negation(in_first), self._over(second, test))
        )

    def _counted(self, branches: list[_Branch], node: exp.Expr | None) -> list[_Branch]:
        """Names that are defined by one another can stand for exponentially many branches."""
        self._steps += len(branches)
        if len(branches) > limits.WRITTEN_RULES or self._steps > 40 * limits.WRITTEN_RULES:
            raise LineError(
                branches[0].line if node is None else line_of(node),
                f"flattened, this has too many branches; the limit is {limits.WRITTEN_RULES:,} rules. "
                "Make a part of it a column of the table.",
            )
        return branches

    def _refusal(self, node: exp.Expr, way_out: str = MAKE_IT_A_COLUMN) -> LineError:
        shown = node.sql(self._dialect.name, comments=False, unsupported_level=ErrorLevel.IGNORE)
        shown = shown if len(shown) <= 80 else f"{shown[:77]}..."
        return LineError(line_of(node), f"a rule cannot hold {shown}. {way_out}")


def _number_or_truth(text: str) -> float | None:
    return grammar.BOOLEAN_WORDS.get(text.lower(), number_of(text))


def _truth(operand: _Cell | Constant) -> Formula:
    if isinstance(operand, _Cell):
        return ColumnTest(operand.name, operand.line, "true")
    if operand.form is not ConstantForm.NULL and (value := _number_or_truth(operand.text)) is None:
        raise LineError(operand.line, f"{operand.text!r} is not a condition. Compare a column with it.")
    return None if operand.form is ConstantForm.NULL else bool(value)


def _guarded(guard: Formula, branches: list[_Branch]) -> list[_Branch]:
    return [
        each._replace(
            guard=guard if each.guard is True else Junction(True, (guard, each.guard), is_nested=True)
        )
        for each in branches
    ]
