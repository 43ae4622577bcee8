"""Which columns training learns from, and what it takes the target for."""

import warnings

import numpy as np
import pandas as pd
import pytest

from gatewood.models.data.table import as_table
from gatewood.models.errors import GatewoodWarning, InputError
from gatewood.models.examples import read_examples
from gatewood.models.roles import Roles

ROWS = 400
RNG = np.random.default_rng(0)
COUNT, SHUFFLED = np.arange(ROWS), RNG.permutation(ROWS)
NOISE, OTHER = RNG.normal(size=(2, ROWS))
IN_TURN = COUNT * 2 // ROWS
SENSOR = IN_TURN + NOISE / 2
LOOP = 900 + np.cumsum(RNG.integers(98, 104, ROWS))
MOMENTS = pd.Series(pd.date_range("2025-03-09 23:58", periods=ROWS, freq="s"))
SORTED = np.sort(RNG.normal(170, 9, ROWS))


def examples_of(columns, named=True, **options):
    frame = pd.DataFrame(columns)
    return read_examples(as_table(frame if named else frame.to_numpy()), None, **options)


def left_out(columns, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        names = examples_of(columns, **options).encoder.identifiers
    said = " ".join(str(warning.message) for warning in caught)
    return [name for name in names if repr(name) in said]


CLOCKS = {
    "millis": LOOP,
    "whatever": LOOP,
    "after a reset": np.tile(LOOP[: ROWS // 2], 2) + IN_TURN,
    "with a pause": LOOP + 60_000 * IN_TURN,
    "even": 250 * COUNT,
    "Time (s)": np.cumsum(RNG.exponential(size=ROWS)),
    "t": COUNT / 100,
    "elapsed_ms": COUNT * 2.5,
    "time": COUNT // 10,
    "when": 1.7e9 + np.cumsum(RNG.exponential(size=ROWS)),
    "newest first": LOOP[::-1],
    "logged": MOMENTS,
    "text": MOMENTS.dt.strftime("%d/%m/%Y %H:%M:%S"),
    "day of": MOMENTS.dt.strftime("%Y-%m-%d"),
    "hour of": MOMENTS.dt.strftime("%H:%M"),
    "line": COUNT + 1,
    "that wraps": LOOP % 2**14,
    "of one byte": COUNT % 128,
    "that jitters much": np.cumsum(RNG.integers(50, 150, ROWS)),
    "that drops samples": np.cumsum(RNG.choice([10, 10, 20, 30], ROWS)),
    "of a spreadsheet": 46_000 + COUNT / 1440,
    "t_ms": np.cumsum(RNG.integers(1, 200, ROWS)),
    "of C": MOMENTS.dt.floor("10s").dt.strftime("%a %b %d %H:%M:%S %Y"),
}


@pytest.mark.parametrize("name", CLOCKS)
def test_a_clock_is_left_out_and_named(name):
    assert left_out({name: CLOCKS[name], "gas": SENSOR, "y": IN_TURN}) == [name]


@pytest.mark.parametrize("clock", [LOOP, 250 * COUNT, COUNT / 50, LOOP[SHUFFLED]])
def test_a_clock_needs_no_header(clock):
    labels = clock > np.median(clock)
    assert left_out({"a": clock, "b": labels + NOISE, "y": 1.0 * labels}, named=False) == ["x0"]


@pytest.mark.parametrize(
    ("name", "values", "target"),
    [
        ("height", SORTED, SORTED > 172),
        ("height", SORTED.round(), SORTED > 172),
        ("reaction_time", SORTED, SORTED > 172),
        ("T", COUNT / 4, COUNT > 150),
        ("volts", COUNT / 100, COUNT > 150),
        ("x", COUNT, COUNT > 150),
        ("x", COUNT, np.sin(COUNT / 40) + OTHER / 4),
        ("x", SHUFFLED, SHUFFLED**2.0 + OTHER),
        ("t", COUNT / 10, np.exp(-COUNT / 100)),
        ("rpm", 1000 + 10 * COUNT, np.sqrt(COUNT)),
        ("x", COUNT % 20, (COUNT % 20 > 9) ^ (OTHER > 0)),
        ("hour", COUNT % 24, COUNT % 24 > 17),
        ("time", np.array(["08:00", "12:00", "18:30"])[COUNT % 3], COUNT % 3 > 1),
        ("year", 1620 + COUNT, OTHER > 0),
        ("acid", 37 * RNG.integers(10**5, size=ROWS), OTHER > 0),
        ("index", SHUFFLED / 7, OTHER > 0),
        ("shop_id", SHUFFLED % 7, OTHER > 0),
    ],
)
def test_a_measurement_or_an_x_is_kept(name, values, target):
    assert not examples_of({name: values, "other": OTHER, "y": target}).encoder.identifiers


@pytest.mark.parametrize("name", ["NO", "Id (mA)", "index"])
def test_a_measurement_may_have_an_identifiers_name(name):
    values = np.random.default_rng(1).integers(0, 50_000, ROWS)
    assert left_out({name: values, "gas": NOISE, "y": values > 20_000}) == []


def test_a_sweep_is_kept_beside_a_reading_that_follows_it():
    assert left_out({"volts": COUNT / 80, "amps": COUNT**2 + NOISE, "y": IN_TURN}) == []


def test_a_lone_time_is_the_x_of_its_table():
    assert not examples_of({"time": COUNT / 10, "y": np.sqrt(COUNT)}).encoder.identifiers


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", COUNT + 1),
        ("k", SHUFFLED),
        ("k", COUNT + 500_001),
        ("PassengerId", SHUFFLED * 37),
        ("customer_id", RNG.integers(10**9, size=ROWS)),
        ("name", [None, None, *(f"p{n}x{n}" for n in range(ROWS - 3)), "p9x9"]),
    ],
)
def test_an_identifier_is_left_out_and_named(name, values):
    assert left_out({name: values, "other": OTHER, "y": OTHER > 0}) == [name]


def test_roles_overrule_the_values():
    columns = {"millis": LOOP, "gas": SENSOR, "Odd One": NOISE, "who": COUNT % 5, "y": IN_TURN}
    examples = examples_of(columns, roles=Roles(("odd_one",), ("millis",), "who"))
    assert [field.column for field in examples.encoder.fields] == ["millis", "gas"]
    assert examples.encoder.codes(pd.DataFrame(columns)[["gas", "millis"]]).shape == (2, ROWS)
    for roles, cause in [
        (Roles(ignore=("gaz",)), "did you mean 'gas'"),
        (Roles(ignore=("gas",), use=("gas",)), "two roles"),
        (Roles(group="y"), "two roles"),
    ]:
        with pytest.raises(InputError, match=cause):
            examples_of(columns, roles=roles)


def test_too_many_columns_are_refused():
    with pytest.raises(InputError, match="70,000 columns"):
        read_examples(as_table(np.zeros((4, 70_001), np.uint8)).with_target([0, 1, 0, 1]), None)


AMOUNT = RNG.integers(60, size=ROWS)


@pytest.mark.parametrize(
    ("target", "are_classes"),
    [
        (5000 * AMOUNT + 90_000, False),
        (5000 * AMOUNT[SHUFFLED], False),
        (250 * (AMOUNT // 4), False),
        (18 + AMOUNT, False),
        (AMOUNT, True),
        (1000 * (AMOUNT // 20), True),
        (RNG.permutation(np.arange(65, 95))[AMOUNT // 2], True),
    ],
)
def test_whole_numbers_are_classes_unless_they_are_amounts(target, are_classes):
    assert bool(examples_of({"size": AMOUNT + NOISE, "y": target}).classes) == are_classes


def claims(rows=3000):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(rows, 6)), columns=[*"abcdef"])
    return frame.assign(town=rng.choice([*"pqrstu"], rows), y=100 + 5 * frame.a)


@pytest.mark.parametrize(
    "cause",
    [
        lambda f: f.b > 2.8,
        lambda f: (f.b > 1.8) & (f.c < -1.4),
        lambda f: (f.b > 2) & (f.town == "r"),
    ],
)
def test_extreme_targets_with_a_cause_stay_and_a_slip_goes(cause):
    frame = claims()
    assert 3 < cause(frame).sum() < 14
    frame.loc[cause(frame), "y"] += 9000
    frame.loc[5, "y"] = -1e7
    with pytest.warns(GatewoodWarning, match=r"out -10000000.0 of 'y'"):
        assert len(examples_of(frame).labels) == len(frame) - 1


@pytest.mark.parametrize("count", [1, 2, 5, 12])
def test_extreme_targets_with_no_cause_go(count):
    frame = claims()
    frame.loc[: count - 1, "y"] *= 1000
    with pytest.warns(GatewoodWarning, match="no column tells why"):
        assert examples_of(frame).labels.max() < 200


def test_one_extreme_target_stays_if_its_column_is_extreme_too():
    frame = claims()
    frame.loc[0, ["a", "y"]] = 400, 2100
    assert examples_of(frame).labels.max() == 2100
