"""A forest's trees, as rules and drawings."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest.golden import Forest, Vote
from gatewood.report.drawing import Drawing, draw
from gatewood.report.phrases import Phrase, columns_of, worded
from gatewood.report.predictor import describe_predictor
from gatewood.report.rules import LARGEST, Group, Rule, signal_rules
from gatewood.report.trial import Trial, some_of

SAMPLED_ROWS = 2000
RULES_BYTES = 700_000
"""Roughly the most that the rules may add to a page."""
MARKUP_BYTES = 50
UNFOLDED_LINES = 80
DRAWN_LEAVES = 2000
LARGEST_DRAWING = 130


@dataclass(frozen=True)
class Tree:
    rule: Group | Phrase
    votes: list[tuple[int, int]]
    """Each is a candidate and a weight."""
    share: float | None
    """Of the sampled rows, those for which it is true."""
    drawing: Drawing | None


def describe(forest: Forest, trial: Trial | None) -> dict[str, Any]:
    fields = [literal.field for literal in forest.literals]
    uses = np.bincount(fields, minlength=len(forest.encoder.fields))
    rules = signal_rules(forest)
    votes = _votes_by_root(forest, rules)
    shares = _true_shares(forest, list(votes), trial.codes) if trial and votes else {}
    trees = _trees(forest, rules, votes, shares)
    lengths = np.cumsum([len(_leaves(tree.rule)) + 2 for tree in trees])
    return describe_predictor(forest, trial, uses) | {
        "trees": trees,
        "unfolded": max(1, int(np.sum(lengths <= UNFOLDED_LINES))),
        "tree_count": len({vote.signal for vote in forest.votes}),
        "rule_count": len(votes),
        "sampled_rows": SAMPLED_ROWS,
    }


def _votes_by_root(forest: Forest, rules: list[Rule | None]) -> dict[int, list[tuple[int, int]]]:
    """Trees with the same rule are shown as one, with the sum of their votes."""
    roots: dict[Rule | int, int] = {}
    totals: dict[int, Counter[int]] = defaultdict(Counter)
    for signal, candidate, weight in forest.votes:
        totals[roots.setdefault(rules[signal] or signal, signal)][candidate] += weight
    return {root: weights.most_common() for root, weights in totals.items()}


def _true_shares(forest: Forest, roots: list[int], codes: NDArray) -> dict[int, float]:
    """The golden model finds them, in a forest in which each tree has a score to itself."""
    votes = tuple(Vote(root, index, 1) for index, root in enumerate(roots))
    sample = np.ascontiguousarray(codes[:, some_of(np.arange(codes.shape[1]), SAMPLED_ROWS)])
    fired = replace(forest, votes=votes, biases=(0,) * len(roots)).scores(sample)
    return dict(zip(roots, fired.mean(axis=1).tolist(), strict=True))


def _trees(
    forest: Forest,
    rules: list[Rule | None],
    votes: dict[int, list[tuple[int, int]]],
    shares: dict[int, float],
) -> list[Tree]:
    """As many as a page has room for, with those that move the scores the most first."""

    def sway(root: int) -> float:
        share = shares.get(root, 0.5)
        return sum(weight**2 for _, weight in votes[root]) * share * (1 - share)

    columns = columns_of(forest.encoder.fields)
    trees, room, undrawn = [], RULES_BYTES, DRAWN_LEAVES
    for root in sorted(votes, key=sway, reverse=True):
        if (coded := rules[root]) is None:
            continue
        rule = worded(coded, forest.encoder.fields, columns)
        leaves = _leaves(rule)
        room -= sum(len(str(leaf)) + 7 * len(leaf.categories) for leaf in leaves)
        room -= MARKUP_BYTES * (len(leaves) + len(votes[root]) + 4)
        if room < 0:
            break
        if len(leaves) <= LARGEST:
            drawing = None
            if isinstance(rule, Group) and 0 < len(leaves) <= min(undrawn, LARGEST_DRAWING):
                drawing, undrawn = draw(rule), undrawn - len(leaves)
            trees.append(Tree(rule, votes[root], shares.get(root), drawing))
    return trees


def _leaves(rule: Group | Phrase) -> list[Phrase]:
    if isinstance(rule, Phrase):
        return [rule]
    return [leaf for part in rule.parts for leaf in _leaves(part)]
