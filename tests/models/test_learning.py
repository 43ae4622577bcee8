"""What every kind that learns a target must learn with its default settings."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, recall_score

from gatewood import (
    ALNClassifier,
    ALNRegressor,
    CounterALNClassifier,
    CounterALNRegressor,
    KohonenMap,
    MLPClassifier,
    MLPRegressor,
)
from gatewood.models.data.table import as_table
from gatewood.models.examples import read_examples
from gatewood.models.levels import quantised
from gatewood.models.rare import best_cut, decision_shifts, part_rows


class MapClassifier(KohonenMap):
    def predict(self, X):
        return self.unit_labels_.ravel()[super().predict(X)]


CLASSIFIERS = {
    "forest": partial(ALNClassifier, confirm=False),
    "counters": partial(CounterALNClassifier, confirm=False),
    "network": MLPClassifier,
    "map": MapClassifier,
}
REGRESSORS = {
    "forest": partial(ALNRegressor, confirm=False),
    "counters": partial(CounterALNRegressor, confirm=False),
    "network": MLPRegressor,
}


def table(bits, function):
    rows = np.arange(2**bits)[:, None] >> np.arange(bits) & 1
    return rows, np.array([function(number) for number in range(2**bits)])


SEGMENTS = [0x3F, 0x06, 0x5B, 0x4F, 0x66, 0x6D, 0x7D, 0x07, 0x7F, 0x6F]
TABLES = {
    **{f"parity of {n}": table(n, lambda number: number.bit_count() % 2) for n in range(2, 7)},
    "multiplexer": table(6, lambda number: number >> 2 + number % 4 & 1),
    "and of 5": table(5, lambda number: int(number == 31)),
    "adder": table(6, lambda number: number % 8 + number // 8),
    "digit to segments": table(4, lambda number: f"{[*SEGMENTS, *[0] * 6][number]:07b}b"),
    "segments to digit": (np.array(SEGMENTS)[:, None] >> np.arange(7) & 1, np.arange(10)),
}


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_a_truth_table_is_learned_exactly(kind, name):
    rows, labels = TABLES[name]
    assert CLASSIFIERS[kind]().fit(rows, labels).predict(rows).tolist() == labels.tolist()


@pytest.mark.parametrize("kind", REGRESSORS)
def test_a_table_of_products_is_learned_to_the_nearest_whole(kind):
    rows, products = table(4, lambda number: number % 4 * (number // 4))
    assert np.abs(REGRESSORS[kind]().fit(rows, products).predict(rows) - products).max() < 0.5


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_one_row_of_each_class_leaves_none_to_validate_on_and_still_trains(kind):
    rows = np.random.default_rng(0).normal(size=(3, 4))
    assert CLASSIFIERS[kind]().fit(rows, [*"abc"]).predict(rows).tolist() == [*"abc"]


def overlapping(count, seed):
    """Two rows in a hundred are positive, and hardly anywhere are they the likelier."""
    rng = np.random.default_rng(seed)
    labels = rng.random(count) < 0.02
    return rng.normal(size=(count, 2)) + 1.1 * labels[:, None], labels


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_a_rare_class_that_overlaps_the_common_one_is_detected(kind):
    rows, labels = overlapping(50_000, 1)
    # The best possible F1 is 0.27. The best possible accuracy comes with a recall of 0.04.
    small = {"luts": 100} if kind in ("forest", "counters") else {}
    found = CLASSIFIERS[kind](**small).fit(*overlapping(8000, 0)).predict(rows)
    assert f1_score(labels, found) > 0.17
    assert recall_score(labels, found) > 0.1


def test_the_decision_point_is_chosen_on_rows_that_were_not_learned():
    rows, labels = overlapping(2000, 0)
    examples = read_examples(as_table(rows).with_target(labels), None)
    parts = part_rows(examples, 0.1, np.random.default_rng(0))
    assert not np.intersect1d(parts.final, parts.deciding).size
    assert labels[parts.deciding].sum() == pytest.approx(labels.sum() / 4, abs=1)


def test_validation_keeps_the_copies_of_a_row_together():
    rng = np.random.default_rng(0)
    rows, labels = np.tile(rng.random((100, 3)), (5, 1)), np.tile(rng.integers(2, size=100), 5)
    parts = part_rows(read_examples(as_table(rows).with_target(labels), None), 0.2, rng)
    assert len(parts.held) > 80
    assert not np.intersect1d(parts.training % 100, parts.held % 100).size


def test_the_cut_gives_the_best_f1():
    wanted = np.array([0, 0, 1, 0, 0, 0, 1, 1, 0, 1], bool)
    assert best_cut(np.arange(10.0), wanted) == 5.5
    scores = np.array([[9] * 10, range(10)])
    shifted = scores + decision_shifts(scores, wanted.astype(int), np.array([1]))[:, None]
    assert shifted.argmax(axis=0).tolist() == [0] * 6 + [1] * 4


def long_tail(rng):
    size = rng.lognormal(0, 1.6, 1500)
    return pd.DataFrame({"size": size, "other": rng.normal(size=1500)}), 5 * size


def longer_tail(rng):
    size = np.append(rng.lognormal(0, 1, 2997), [70, 150, 400])
    return size[:, None], 5 * size


def flagged(rng):
    flood, age = np.arange(1500) % 250 == 7, rng.uniform(20, 70, 1500)
    return pd.DataFrame({"flood": flood, "age": age}), 3 * age + 1e5 * flood


def steep(rng):
    rows = rng.uniform(-1, 1, (1500, 2))
    return rows, np.exp(12 * rows[:, 0])


@pytest.mark.parametrize("data", [long_tail, longer_tail, flagged, steep])
@pytest.mark.parametrize("kind", REGRESSORS)
def test_extreme_targets_that_the_columns_explain_are_learned(kind, data):
    rows, values = data(np.random.default_rng(0))
    assert REGRESSORS[kind]().fit(rows, values).score(rows, values) > 0.98


@pytest.mark.parametrize("count", [40, 50, 66])
def test_a_network_learns_from_a_few_dozen_rows(count):
    rows = np.random.default_rng(count).normal(size=(500, 4))
    values = rows @ [2, -1, 0, 0]
    assert MLPRegressor().fit(rows[:count], values[:count]).score(rows, values) > 0.85


def test_counts_keep_a_level_each_and_other_values_are_within_half_a_step():
    quantity, levels = quantised(np.array([3.0, 9, 5, 13]), 8)
    assert quantity.decode(levels).tolist() == [3, 9, 5, 13]
    values = np.random.default_rng(0).random(200)
    quantity, levels = quantised(values, 8)
    assert set(levels) == set(range(8))
    assert np.abs(quantity.decode(levels) - values).max() < 0.501 * quantity.step
