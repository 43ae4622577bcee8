"""Slips in a quantity: a few values so far out that, under squared error, they alone would count.

An extreme value that the columns explain, as a storm does a large claim, is no slip.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype
from scipy.special import bdtrc

WILD_GAP = 10
"""In widths of the range of the values on its near side."""
LEAST_LEVELS = 10
WILD_SHARE = 0.005
MOST_CONDITIONS = 4
CHANCE = 0.05
LEAST_CORRELATION = 0.5
MOST_ROWS = 20_000


def find_slips(features: pd.DataFrame, answers: NDArray) -> NDArray[np.intp]:
    wild = np.flatnonzero(_is_wild(answers))
    if not len(wild):
        return wild
    others = np.random.default_rng(0).permutation(np.delete(np.arange(len(answers)), wild))
    rows = np.append(wild, others[:MOST_ROWS])
    columns = [
        column.rank().fillna(0) if is_numeric_dtype(column) else pd.factorize(column)[0]
        for _, column in features.iloc[rows].items()
    ]
    ranks, count = np.array(columns, float).T, len(wild)
    return wild[~(_share_a_cause(ranks, count) | _follow_a_trend(ranks, answers[rows], count))]


def _is_wild(answers: NDArray) -> NDArray[np.bool_]:
    levels = np.unique(answers)
    if len(levels) < LEAST_LEVELS:
        return np.zeros(len(answers), bool)
    tail = 1 + min(len(levels) // LEAST_LEVELS, int(WILD_SHARE * len(answers)))
    low, high = levels[tail], levels[-1 - tail]
    for level in levels[-tail:]:
        high = level if level - high <= WILD_GAP * (high - low) else high
    for level in levels[tail - 1 :: -1]:
        low = level if low - level <= WILD_GAP * (high - low) else low
    return (answers < low) | (answers > high)


def _share_a_cause(ranks: NDArray, count: int) -> NDArray[np.bool_]:
    """Which of the first `count` rows a few conditions pick out, better than chance would."""
    from sklearn.tree import DecisionTreeClassifier

    is_wild = np.arange(len(ranks)) < count
    tree = DecisionTreeClassifier(max_depth=MOST_CONDITIONS, criterion="entropy", random_state=0)
    paths = tree.fit(ranks, is_wild).decision_path(ranks[:count]).toarray()
    chances = bdtrc(paths.sum(axis=0) - 1, tree.tree_.n_node_samples, is_wild.mean())
    conditions = 2.0 * sum(len(np.unique(column)) - 1 for column in ranks.T)
    tried = max(1.0, conditions) ** (tree.tree_.compute_node_depths() - 1)
    # One row shows no cause, since there is always something that sets it apart.
    return paths[:, (chances * tried < CHANCE) & (paths.sum(axis=0) > 1)].any(axis=1)


def _follow_a_trend(ranks: NDArray, answers: NDArray, count: int) -> NDArray[np.bool_]:
    """Which of the first `count` rows lie at the far end of a column that the answers follow."""
    order = pd.Series(answers).rank().to_numpy()
    with np.errstate(invalid="ignore", divide="ignore"):
        trends = pd.DataFrame(ranks[count:]).corrwith(pd.Series(order[count:])).to_numpy()
    follows = np.abs(trends) > LEAST_CORRELATION
    along = ranks[:, follows] * np.sign(trends[follows])
    is_high = answers[:count, None] > np.median(answers)
    beyond_top, beyond_bottom = (
        along[:count] > along[count:].max(0),
        along[:count] < along[count:].min(0),
    )
    return np.where(is_high, beyond_top, beyond_bottom).any(axis=1)
