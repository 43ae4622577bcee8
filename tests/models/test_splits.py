"""Rows that are held out are unseen."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from gatewood.models.data.table import as_table
from gatewood.models.errors import InputError
from gatewood.models.examples import hold_out, read_examples
from gatewood.models.roles import NO_ROLES, Roles

pytestmark = pytest.mark.filterwarnings("ignore::gatewood.models.errors.GatewoodWarning")
ROWS = 1000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def frame(rng):
    return pd.DataFrame(rng.normal(size=(ROWS, 3)), columns=[*"abc"])


def parted(frame, roles=NO_ROLES, target="y"):
    training, test, method = hold_out(as_table(frame), target, 0, roles=roles)
    return training.frame, test.frame, method


def validated(frame, roles=NO_ROLES):
    split = read_examples(as_table(frame), "y", roles=roles).split(0.2, np.random.default_rng(0))
    return frame.iloc[split.training], frame.iloc[split.held], split.method


both = pytest.mark.parametrize("split", [parted, validated])


@both
def test_each_class_gives_its_share_but_never_all(frame, split):
    labels = np.repeat([0, 1, 2, 3, 4], [800, 195, 3, 1, 1])
    training, held, method = split(frame.assign(y=labels))
    assert held.y.value_counts()[[0, 1]].tolist() == [160, 39]
    assert (training.y.nunique(), len(training) + len(held), method) == (5, ROWS, "at random")


@both
@pytest.mark.parametrize(
    "extra", [{}, {"id": range(ROWS)}, {"timestamp": range(0, 7 * ROWS, 7)}], ids=list
)
def test_copies_stay_on_one_side(frame, rng, split, extra):
    copies = frame.assign(y=rng.integers(2, size=ROWS)).iloc[rng.permutation(ROWS) % 200]
    training, held, method = split(copies.assign(**extra))
    assert not set(training.a) & set(held.a)
    assert 0.15 < len(held) / ROWS < 0.25
    assert "copies" in method


def test_a_row_that_fills_the_table_is_not_held_out(frame):
    frame[: ROWS // 2] = 0
    for seed in range(10):
        held = hold_out(as_table(frame.assign(y=frame.a > 1)), "y", seed)[1]
        assert 0 < len(held) < ROWS / 5


@pytest.mark.parametrize("clock", [None, "in order", "shuffled"])
@pytest.mark.parametrize("target", ["y", None])
def test_the_test_is_the_end_of_a_series(frame, clock, target):
    series = frame.cumsum().rename(columns={"c": "y"})
    if clock:
        series["when"] = pd.date_range("2025-01-01", periods=ROWS, freq="h").strftime(
            "%d/%m/%Y %H:%M"
        )
    if clock == "shuffled":
        series = series.sample(frac=1, random_state=0)
    _, held, method = parted(series, target=target)
    assert sorted(held.index) == list(range(800, ROWS))
    assert "time" in method


def test_validation_takes_a_few_blocks_of_a_series(frame):
    held = validated(frame.cumsum().rename(columns={"c": "y"}))[1].index
    assert (len(held), np.count_nonzero(np.diff(held) > 1)) == (200, 3)


def test_classes_recorded_in_turn_each_give_a_block(frame):
    labels = np.repeat([*"pqr"], [500, 300, 200])
    _, held, method = parted(frame.assign(millis=range(0, 50 * ROWS, 50), y=labels))
    assert held.index.tolist() == [*range(400, 500), *range(740, 800), *range(960, 1000)]
    assert "each class" in method


@pytest.mark.parametrize("noise", [0.02, 0.5])
@pytest.mark.parametrize("by", ["a", "y"])
def test_a_sorted_file_is_no_series(frame, by, noise):
    frame = frame.assign(b=frame.a + noise * frame.b, y=frame.a + noise * frame.c).sort_values(by)
    assert parted(frame.assign(n=range(ROWS)))[2] == "at random"


@pytest.mark.parametrize("rising", ["year", "odometer"])
def test_a_column_that_rises_does_not_hide_a_series(frame, rng, rising):
    steps = {"year": np.ones(ROWS), "odometer": rng.exponential(size=ROWS)}[rising]
    walks = frame.cumsum().rename(columns={"c": "y"})
    held = parted(walks.assign(up=900 + steps.cumsum()))[1]
    assert held.index.tolist() == list(range(800, ROWS))


def test_coarse_rows_whose_copies_disagree_are_no_truth_table(rng):
    bits = pd.DataFrame(rng.integers(2, size=(ROWS, 8))).add_prefix("bit")
    training, held, _ = parted(bits.assign(y=rng.integers(2, size=ROWS)))
    assert len(held) > 100 and training.merge(held, on=list(bits)).empty
    assert len(parted(bits.assign(y=bits.sum(axis=1) % 2))[1]) == ROWS


def test_a_grid_is_no_series():
    grid = pd.DataFrame(product(np.linspace(0, 1, 30), repeat=2), columns=["u", "v"])
    assert parted(grid.assign(y=grid.u * grid.v))[2] == "at random"


@both
@pytest.mark.parametrize("each_has_one_class", [False, True])
def test_groups_are_held_out_whole(frame, rng, split, each_has_one_class):
    people = rng.integers(9, size=ROWS)
    labels = people % 3 if each_has_one_class else rng.integers(3, size=ROWS)
    training, held, _ = split(frame.assign(who=people, y=labels), Roles(group="who"))
    assert not set(training.who) & set(held.who)
    assert training.y.nunique() == held.y.nunique() == 3
    assert len(training) + len(held) == ROWS


def test_groups_that_cannot_be_spared_are_refused(frame):
    with pytest.raises(InputError, match="several groups"):
        parted(frame.assign(who=frame.a > 0, y=frame.a > 0), Roles(group="who"))


@both
@pytest.mark.parametrize(("bits", "repeats"), [(2, 1), (2, 50), (8, 1), (6, 3)])
def test_a_truth_table_is_learned_and_scored_on_all_rows(split, bits, repeats):
    table = pd.DataFrame(list(product([0, 1], repeat=bits)) * repeats).add_prefix("in")
    training, held, method = split(table.assign(y=table.sum(axis=1) % 2))
    assert len(training) == len(held) == len(table)
    assert "all" in method


def test_few_rows_of_measurements_are_no_truth_table(frame):
    training, held, _ = parted(frame[:15].assign(y=frame.a > 0))
    assert len(training) + len(held) == 15


def test_a_slip_is_on_neither_side(frame):
    labels = frame.a.where(frame.index % 250 > 0, 1e6)
    assert all(part.y.max() < 10 for part in parted(frame.assign(y=labels))[:2])


def test_a_part_takes_the_target_as_the_whole_did(frame):
    labels = np.append(np.arange(ROWS - 12) % 90, range(90, 102))
    training = hold_out(as_table(frame.assign(y=labels)), "y", 0)[0]
    assert training.frame.y.nunique() <= 100
    assert not read_examples(training, "y").classes
