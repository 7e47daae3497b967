"""C4.5's error-based pruning, and C5.0's second pass."""

from collections.abc import Mapping
from fractions import Fraction
from math import isclose, sqrt
from statistics import NormalDist
from typing import Any

from ruletree.document import Inline
from ruletree.model.trace import PruningStep
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.node_view import NodeView
from ruletree.reports.derivation.notation import over, series, tex
from ruletree.reports.derivation.pruning.error_based_terms import Terms, estimate_terms
from ruletree.reports.derivation.pruning.steps import denoised, tabulate
from ruletree.reports.derivation.writer import Writer, tell

_MOST_COLLAPSES = 8


def write(root: NodeView) -> None:
    writer, pruning = root.writer, root.trace.pruning
    confidence = pruning.details["confidence"]
    z = NormalDist().inv_cdf(1 - confidence)
    writer.write("pruning.error.lead", margin=str(pruning.details["margin"]))
    writer.write("pruning.error.bound", z=writer.number(z, 1), confidence=str(confidence))
    writer.state(tex("U(0, N)"), r"1 - \mathrm{CF}^{1/N}")
    writer.state(tex("U(E, N)"), _wilson("f", "z", "N"))

    def weights(step: PruningStep, *names: str) -> list[Inline]:
        return [writer.weight_text(denoised(step.quantities[name])) for name in ("weight", "errors", *names)]

    counts: list[Inline] = [tex("N"), tex("E")]
    if collapses := [step for step in pruning.steps if step.action == "collapse"]:
        writer.write("pruning.error.collapse")
        header = [*counts, tell("pruning.error.subtree_errors")]
        tabulate(root, collapses, header, lambda step: weights(step, "subtree_errors"), _MOST_COLLAPSES)
    if steps := [step for step in pruning.steps if step.action != "collapse"]:
        writer.write("pruning.error.estimates")
        names = [name for name in ("as_leaf", "as_subtree", "as_branch") if name in steps[0].quantities]
        shown = tabulate(
            root,
            steps,
            [*counts, *(tell(f"pruning.{name}") for name in names)],
            lambda step: [*weights(step), *(writer.number(step.quantities[name]) for name in names)],
        )
        workable = [
            step for step in shown if 1 <= step.quantities["errors"] < step.quantities["weight"] - 0.5
        ]
        for step in () if root.lists_rows else workable[-1:]:
            _work_estimate(root.at_node(step.node), step, z)
        for step, terms in estimate_terms(root.trace) if root.lists_rows else ():
            if step in shown:
                writer.write("pruning.error.terms", node=root.at_node(step.node).title)
                _add_up_terms(root.writer, step, terms)
            if step in workable:
                _work_estimate(root.at_node(step.node), step, z)
    if "global" in pruning.details:
        _write_second_pass(root, pruning.details["global"])


def _add_up_terms(writer: Writer, step: PruningStep, terms: Mapping[str, Terms]) -> None:
    as_leaf = [(step.quantities["weight"], step.quantities["as_leaf"])]
    for name, leaves in {**terms, "as_leaf": as_leaf}.items():
        total, repeats = step.quantities[name], name == "as_branch" and len(leaves) == 1
        # In a raised branch C4.5 spreads missing values by earlier shares, which the replay does not have.
        agrees = isclose(sum(errors for _, errors in leaves), total, rel_tol=1e-9)
        pairs = [(denoised(size), errors / size) for size, errors in leaves if size]
        working = series([rf"{writer.weight(size)} \times {writer.number(bound)}" for size, bound in pairs])
        by_hand = sum((size * writer.as_shown(bound) for size, bound in pairs), Fraction())
        if not repeats:
            left = tex(writer.name(f"pruning.{name}"))
            writer.equation(left, None, [working] * agrees, total, [by_hand] * agrees)


def _work_estimate(view: NodeView, step: PruningStep, z: float) -> None:
    writer, size, errors = (
        view.writer,
        denoised(step.quantities["weight"]),
        denoised(step.quantities["errors"]),
    )
    rate, spread = float((errors + Fraction(1, 2)) / size), z**2 / size
    bound = (rate + spread / 2 + sqrt(spread * (rate * (1 - rate) + spread / 4))) / (1 + spread)
    if not view.has_costs:  # the estimate counts errors against the commonest class, whatever they cost
        exact.require_agreement("estimated errors", bound * size, step.quantities["as_leaf"])
        n, e, f, u = (
            writer.weight(size),
            writer.weight(errors),
            writer.number(rate, 1),
            writer.number(bound, 1),
        )
        shown_rate = writer.answer(tex("f = ", over(f"{e} + 0.5", n), f" = {f}"))
        writer.write("pruning.error.worked", node=view.title, rate=shown_rate)
        squarable = n if size.denominator == 1 else f"({n})"
        working = [rf"{n} \times {_wilson(f, writer.number(z, 1), squarable)}", rf"{n} \times {u}"]
        left = tex(r"N \times U(E, N)" if writer.blanks else rf"N \times U({e}, {n})")
        writer.equation(left, None, working, step.quantities["as_leaf"], [size * Fraction(u)])


def _wilson(rate: str, z: str, size: str) -> str:
    times = "" if size == "N" else r" \times "
    root = rf"\sqrt{{\frac{{{rate}{times}(1 - {rate})}}{{{size}}} + \frac{{{z}^2}}{{4{times}{size}^2}}}}"
    return rf"\frac{{{rate} + \frac{{{z}^2}}{{2{times}{size}}} + {z}{root}}}{{1 + \frac{{{z}^2}}{{{size}}}}}"


def _write_second_pass(root: NodeView, details: dict[str, Any]) -> None:
    writer = root.writer
    errors, allowance = writer.weight_text(denoised(details["errors"])), writer.number(details["allowance"])
    named = {"errors": writer.answer(errors), "allowance": writer.answer(allowance)}
    writer.write("pruning.error.second_pass", cuts=writer.answer(len(details["cuts"])), **named)
    if details["cuts"]:
        tabulate(
            root,
            [PruningStep(cut["node"], "prune", cut) for cut in details["cuts"]],
            [tell("column.leaves"), tell("pruning.error.added_errors")],
            lambda step: [
                int(step.quantities["leaves"]),
                writer.weight_text(denoised(step.quantities["added_errors"])),
            ],
        )
