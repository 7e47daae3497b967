"""C4.5 written the plain, recursive way from its published description: the tests' reference."""

from dataclasses import dataclass, field
from itertools import pairwise
from math import log2, sqrt

import numpy as np
from scipy.stats import entropy, norm


@dataclass
class Node:
    counts: np.ndarray
    column: int | None = None
    threshold: float | None = None
    children: list = field(default_factory=list)

    def leaves(self):
        return [leaf for child in self.children for leaf in child.leaves()] if self.children else [self]


class PlainC45:
    def __init__(self, dataset):
        self.x, self.y, self.columns = dataset.values, dataset.target, dataset.schema.columns
        self.classes = len(dataset.schema.target.classes)
        self.everyone = np.ones(len(dataset)) if dataset.weights is None else dataset.weights

    def counts(self, weights):
        return np.bincount(self.y, weights, self.classes)

    def members(self, column, threshold):
        values = self.x[column]
        if threshold is None:
            return [values == code for code in range(len(self.columns[column].categories))]
        return [values <= threshold, values > threshold]

    def share_out(self, weights, column, threshold):
        known = [weights * inside for inside in self.members(column, threshold)]
        total, missing = sum(part.sum() for part in known), weights * np.isnan(self.x[column])
        return [part + missing * (part.sum() / total if total else 1 / len(known)) for part in known]

    def gain(self, weights, parts):
        def bits(part):
            return part.sum() * entropy(self.counts(part), base=2) if part.sum() else 0.0

        return (bits(sum(parts)) - sum(map(bits, parts))) / weights.sum()

    def candidate(self, weights, column):
        def parts(threshold):
            return [weights * inside for inside in self.members(column, threshold)]

        known = weights * ~np.isnan(self.x[column])
        if self.columns[column].is_ordered:
            least = max(2, min(25, 0.1 * known.sum() / self.classes)) - 1e-7
            cuts = [
                (low + high) / 2
                for low, high in pairwise(np.unique(self.x[column][known > 0]))
                if min(part.sum() for part in parts(low)) >= least
            ]
            if not cuts:
                return None
            gains = [round(self.gain(weights, parts(cut)), 10) for cut in cuts]
            gain = max(gains) - log2(len(cuts)) / weights.sum()
            threshold = self.x[column][self.x[column] <= cuts[np.argmax(gains)] + 1e-12].max()
            if gain <= 1e-10:
                return None
        elif sum(part.sum() >= 2 - 1e-7 for part in parts(None)) >= 2:
            gain, threshold = self.gain(weights, parts(None)), None
        else:
            return None
        sizes = [part.sum() for part in parts(threshold)] + [(weights - known).sum()]
        return gain, round(gain / entropy(sizes, base=2), 10), column, threshold

    def grow(self, weights=None):
        weights = self.everyone if weights is None else weights
        node = Node(self.counts(weights))
        if weights.sum() < 4 - 1e-7 or np.count_nonzero(node.counts) < 2:
            return node
        found = [each for column in range(len(self.x)) if (each := self.candidate(weights, column))]
        average = np.mean([each[0] for each in found]) if found else 0
        found = [each for each in found if each[0] >= average - 0.001 and each[1] > 0]
        if found:
            _, _, node.column, node.threshold = max(found, key=lambda each: each[1])
            node.children = [self.grow(part) for part in self.share_out(weights, node.column, node.threshold)]
        return node

    def collapse(self, node):
        if sum(errors(leaf.counts) for leaf in node.leaves()) >= errors(node.counts) - 1e-3:
            node.children = []
        for child in node.children:
            self.collapse(child)
        return node

    def estimate_with(self, node, weights):
        if not node.children:
            return estimate(self.counts(weights))
        # As docs/algorithms.md says, the shares stay as they are here, where J48 works them out afresh.
        missing = weights * np.isnan(self.x[node.column])
        return sum(
            self.estimate_with(child, weights * inside + missing * child.counts.sum() / node.counts.sum())
            for child, inside in zip(node.children, self.members(node.column, node.threshold), strict=True)
        )

    def prune(self, node, weights=None):
        weights = self.everyone if weights is None else weights
        node.counts = self.counts(weights)
        if not node.children:
            return node
        node.children = list(
            map(self.prune, node.children, self.share_out(weights, node.column, node.threshold))
        )
        heaviest = max(node.children, key=lambda child: round(child.counts.sum(), 6))
        as_branch, as_subtree = self.estimate_with(heaviest, weights), self.estimate_with(node, weights)
        if estimate(node.counts) <= min(as_branch, as_subtree) + 0.1:
            return Node(node.counts)
        return self.prune(heaviest, weights) if as_branch <= as_subtree + 0.1 else node


def errors(counts):
    return counts.sum() - counts.max()


def estimate(counts):
    def upper(n, e):
        if e < 1:
            none = n * (1 - 0.25 ** (1 / n))
            return none + e * (max(upper(n, 1), 1) - none)
        if e + 0.5 >= n:
            return n
        z, f = norm.ppf(0.75), (e + 0.5) / n
        return n * (f + z * z / (2 * n) + z * sqrt(f / n - f * f / n + z * z / (4 * n * n))) / (1 + z * z / n)

    return upper(counts.sum(), errors(counts)) if counts.sum() > 1e-6 else 0.0
