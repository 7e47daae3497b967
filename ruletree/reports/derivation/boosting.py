"""One round of boosting: its tree, its error, its say in the vote, and the new weights."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from sympy import Expr

from ruletree.document import Bullets, Conjunction, Heading, Inline, Joined, TableBlock
from ruletree.model.trace import Round
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.ensemble_symbols import symbols_of
from ruletree.reports.derivation.node_paths import NumberedNode
from ruletree.reports.derivation.node_view import NodeView
from ruletree.reports.derivation.notation import over, series, tex
from ruletree.reports.derivation.stumps import write_stumps
from ruletree.reports.derivation.writer import Writer, tell
from ruletree.schema import Label

_MOST_RULES = 8


def state_adaboost(writer: Writer, labels: Sequence[Label]) -> None:
    symbols, classes = symbols_of(writer), len(labels)
    learner, error, alpha = (symbols.at(each) for each in (symbols.learner, symbols.error, r"\alpha"))
    weight, scale = f"w_{{{symbols.index},i}}", symbols.at("Z")
    writer.write("boost.lead", learner=tex(learner), index=tex(symbols.index), weight=tex(weight))
    writer.state(tex(error), rf"\sum_{{i:\ {learner}(x_i) \ne y_i}} {weight}")
    writer.state(tex(alpha), _alpha_formula(classes, f"1 - {error}", error, "K - 1"))
    if classes == 2:
        writer.write("boost.update_two", scale=tex(scale), negative=str(labels[0]), positive=str(labels[1]))
        following = tex(f"w_{{{symbols.index}+1,i}}")
        writer.state(following, rf"\frac{{{weight} \exp(-{alpha} y_i {learner}(x_i))}}{{{scale}}}")
    else:
        writer.write("boost.update_many", factor=tex(rf"\exp({alpha})"))


def _alpha_formula(classes: int, right: str, wrong: str, others: str) -> str:
    odds = rf"\ln \frac{{{right}}}{{{wrong}}}"
    return rf"\frac{{1}}{{2}} {odds}" if classes == 2 else rf"{odds} + \ln({others})"


def alpha_of(round_: Round) -> Expr | None:
    """As the books give it: for two classes, half of what the model keeps. The vote is the same."""
    classes, error = len(round_.trace.final.schema.target.classes), exact.fraction(round_.error)
    if round_.alpha is None or round_.next_weights is None:
        return None
    alpha = exact.log((1 - error) / error * (classes - 1), "e")
    exact.require_agreement("alpha", alpha, round_.alpha)
    return alpha / 2 if classes == 2 else alpha


def write_round(writer: Writer, number: int, round_: Round, row_ids: Sequence[str]) -> None:
    tree, view = round_.trace.final, NodeView(writer, NumberedNode.root(round_.trace, with_members=False))
    classes = tree.schema.target.classes
    writer.add(Heading(tell("boost.round", number=number), 2))
    if row_ids:
        write_stumps(view)
    symbols = symbols_of(writer)
    learner = tex(symbols.at(symbols.learner, number))
    if len(tree.leaves) <= _MOST_RULES:
        writer.write("boost.learner", learner=learner)
        rules = zip(tree.rule_conditions, tree.rule_labels.tolist(), strict=True)
        items = [
            tell("boost.rule", test=Conjunction(test), answer=str(classes[label])) for test, label in rules
        ]
        writer.add(Bullets([writer.answer(item) for item in items]))
    else:
        writer.write("boost.large_learner", learner=learner, leaves=len(tree.leaves))

    wrong, error = np.flatnonzero(round_.wrong).tolist(), exact.fraction(round_.error)
    working = []
    if row_ids and wrong:
        writer.write("boost.wrong_rows", rows=writer.answer(Joined([row_ids[row] for row in wrong], ", ")))
        weights = Counter(exact.fractions(round_.weights[wrong].round(15)))
        working = [
            series(
                [rf"{count} \times " * (count > 1) + writer.weight(each) for each, count in weights.items()]
            )
        ]
    else:
        writer.write("boost.wrong_count", count=writer.answer(len(wrong)))
    if working and len(wrong) > 1 and exact.is_simple([error]):
        working.append(tex(writer.weight(error)))
    writer.equation(tex(symbols.at(symbols.error, number)), None, working, error)
    if (alpha := alpha_of(round_)) is not None:
        _work_update(writer, number, round_, alpha)
    elif round_.next_weights is None and not writer.blanks:
        writer.write("boost.chance" if wrong else "boost.perfect")
    mistakes = writer.answer(int(round_.ensemble_wrong.sum()))
    writer.write("boost.so_far", trees=number, mistakes=mistakes, rows=len(round_.wrong))


def _work_update(writer: Writer, number: int, round_: Round, alpha: Expr) -> None:
    classes, error = len(round_.trace.final.schema.target.classes), exact.fraction(round_.error)
    e = (
        f"{error.numerator}/{error.denominator}"
        if writer.as_fractions and exact.is_simple([error])
        else writer.number(error, 1)
    )
    symbol = symbols_of(writer).at(symbols_of(writer).error, number)
    filled = _alpha_formula(classes, f"1 - {e}", e, str(classes - 1))
    writer.equation(tex(rf"\alpha_{{{number}}}"), None, [filled], exact.decimal(alpha))
    if classes == 2:
        normaliser = exact.decimal(4 * error * (1 - error)).sqrt()
        formula = rf"2\sqrt{{{symbol}(1 - {symbol})}}"
        writer.equation(tex(f"Z_{{{number}}}"), formula, [rf"2\sqrt{{{e} \times (1 - {e})}}"], normaliser)

    # After the update, the wrong rows hold (K - 1) / K of the weight.
    factors = {"wrong": Fraction(classes - 1, classes) / error, "right": Fraction(1, classes) / (1 - error)}
    assert round_.next_weights is not None
    exact.require_agreement("new weights", factors["wrong"] * error, round_.next_weights[round_.wrong].sum())
    formulas = {
        "wrong": over(str(classes - 1), f"{classes} {symbol}"),
        "right": over("1", f"{classes} (1 - {symbol})"),
    }
    shown = {
        side: writer.answer(tex(formulas[side], f" = {writer.number(factors[side])}")) for side in factors
    }
    writer.write("boost.factors", **shown)


def tabulate_weights(
    writer: Writer, rounds: Sequence[Round], row_ids: Sequence[str], heading: Inline
) -> None:
    """Every row's weight at the start of each round, and after the last."""
    columns = [(each.weights, each.wrong) for each in rounds]
    if (last := rounds[-1].next_weights) is not None:
        columns.append((last, np.zeros(len(last), bool)))

    def cell(weight: float, is_wrong: bool) -> Inline:
        return writer.answer(writer.number(weight) + "*" * bool(is_wrong))

    rows = [
        [name, *(cell(weights[row], wrong[row]) for weights, wrong in columns)]
        for row, name in enumerate(row_ids)
    ]
    header = [heading, *(tex(f"w_{{{number}}}") for number in range(1, len(columns) + 1))]
    writer.add(TableBlock(header, rows, "l" * len(header), tell("boost.weights")))
