"""Each node's entropy or Gini value, as a line in its box."""

from math import log, log2

import numpy as np

from ruletree.document import Inline, say
from ruletree.errors import RuleTreeError
from ruletree.model.fitted import Fitted
from ruletree.model.tree import Tree
from ruletree.render.diagrams.boxes import NodeNotes


def impurity_notes(fitted: Fitted, impurity: str, digits: int = 3, base: str = "2") -> NodeNotes:
    """From the rows that the boxes count or, in a model without figures, the shares that it was grown on."""
    tree, stats = fitted.predictor, fitted.rule_stats
    if not isinstance(tree, Tree) or tree.schema.target.is_regression:
        raise RuleTreeError("impurity is for a single tree that predicts classes. Leave it out.")

    def note(node: int) -> list[Inline]:
        first, stop = np.searchsorted(tree.leaves, [node, tree.end[node]])
        counts = tree.value[node] * tree.weight[node] if stats is None else stats.sums[first:stop].sum(axis=0)
        shares = [count / counts.sum() for count in counts.tolist() if count > 0]
        if impurity == "gini":
            value = 1 - sum(share**2 for share in shares)
        else:
            value = sum(share * (log2 if base == "2" else log)(1 / share) for share in shares)
        # The nudge rounds a half up, as the working does.
        return [say(f"diagram.{impurity}", value=f"{value + 1e-15:.{min(digits, 12)}f}")] if shares else []

    return note
