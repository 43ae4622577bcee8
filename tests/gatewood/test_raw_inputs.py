"""`--inputs`, from a table to a circuit that is given the table's own integers."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from linting import lint
from pages import read_page

from gatewood import (
    ALNClassifier,
    ALNRegressor,
    CounterALNClassifier,
    KohonenMap,
    MLPClassifier,
    MLPRegressor,
    load_model,
    save_model,
    write_rtl,
)
from gatewood.flows import simulate as flow
from gatewood.flows.simulate import MismatchError, simulate
from gatewood.models.encoding.words import from_ints, random_words
from gatewood.models.faults.checks import directed_checks
from gatewood.models.logic.netlist import ZERO
from gatewood.rtl import literals

INPUTS = "int12,volts=int16*0.001,flag=uint1,count=uint32"
WORDS = {"volts": (16, 0.001), "same": (12, 1), "flag": (1, 1), "count": (32, 1), "tilt": (12, 1)}
ESTIMATORS = {
    "forest": ALNClassifier(luts=120, confirm=False),
    "forest of a quantity": ALNRegressor(luts=200, confirm=False),
    "counters": CounterALNClassifier(luts=200, voters=3, confirm=False),
    "network": MLPClassifier(hidden=(6,), epochs=60),
    "network of a quantity": MLPRegressor(hidden=(6,), epochs=60),
    "map": KohonenMap(grid=(5, 5)),
}


def made_rows(count, seed):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "volts": rng.uniform(-9, 9, count),
            "same": -5,
            "flag": rng.integers(0, 2, count),
            "count": 3_000_000_000 + rng.integers(0, 100_000, count),
            "tilt": rng.integers(-7, 8, count),
        }
    )
    return rows, rows["volts"] + 6 * rows["flag"] + (rows["count"] - 3e9) / 1e4 + rows["tilt"] - 8


ROWS, SUMS = made_rows(400, 0)
NEW_ROWS, NEW_SUMS = made_rows(200, 1)


@pytest.fixture(scope="module", params=ESTIMATORS)
def fitted(request, seed_round):
    estimator = ESTIMATORS[request.param].set_params(inputs=INPUTS)
    return estimator.fit(ROWS, SUMS if "quantity" in request.param else SUMS > 0)


def packed(rows, pitch):
    """By the declaration alone, as a user's own design would."""
    words, position = [0] * len(rows), 0
    for name, (bits, step) in WORDS.items():
        for index, value in enumerate(rows[name]):
            words[index] |= round(value / step) % 2**bits << position
        position += pitch or bits
    return from_ints(words, position)


def test_it_learns(fitted):
    if isinstance(fitted, KohonenMap):
        assert (fitted.predict_label(NEW_ROWS) == (NEW_SUMS > 0)).mean() > 0.7
    else:
        is_quantity = isinstance(fitted, ALNRegressor | MLPRegressor)
        assert fitted.score(NEW_ROWS, NEW_SUMS if is_quantity else NEW_SUMS > 0) > 0.7


def test_the_circuit_answers_the_user_s_own_words_as_python_does(fitted, tmp_path, monkeypatch):
    monkeypatch.setattr(flow, "CORE_CLOCKS", 1000)
    save_model(fitted, tmp_path / "model")
    model = load_model(tmp_path / "model")
    rows = pd.concat([NEW_ROWS[:10], NEW_ROWS[:5].assign(volts=-32.768, count=2**32 - 1)])
    words = packed(rows, None if model.kind == "aln" else 32)
    assert (model.decode(model.evaluate(words)) == fitted.predict(rows)).all()
    noise = random_words(5, model.input_bits, np.random.default_rng(0))
    simulate(model, np.concatenate([words, noise]), simulator="icarus")


def test_values_beyond_training_count_as_its_extremes(fitted):
    far = NEW_ROWS.assign(tilt=np.resize([2047, -2048, 8, 1e9], 200), same=1000)
    assert (fitted.predict(far) == fitted.predict(far.assign(tilt=far["tilt"].clip(-7, 7)))).all()


def test_retraining_moves_no_field(tmp_path):
    manifests = [
        write_rtl(ALNClassifier(luts=40, confirm=False, inputs=INPUTS).fit(ROWS, y), tmp_path)
        for y in (ROWS["tilt"] > 2, ROWS["volts"] > 1)
    ]
    assert manifests[0]["fields"] == manifests[1]["fields"]
    assert manifests[0]["input_word_bits"] == 73
    assert manifests[0]["fields"][0] == {
        "position": 0,
        "column": "volts",
        "width": 16,
        "signed": True,
        "step": 0.001,
    }
    assert manifests[0]["planned_luts"]["comparisons"] > 0
    assert not lint(tmp_path / "gatewood_core.v")


def test_a_map_s_units_stand_for_values_in_the_columns_own_units():
    rows = np.repeat([[0, -0.25], [1, 0.75]], 20, axis=0)
    centres = KohonenMap((1, 8), inputs="uint1,x1=int16*0.25").fit(rows).centres_
    assert np.allclose([centres.min(), centres.max()], rows[[0, -1]], atol=0.05)


def test_a_gap_is_cut_at_its_roundest_word():
    rng = np.random.default_rng(0)
    values = np.append(rng.integers(-9000, 3000, 100), rng.integers(5500, 20000, 100))
    order = rng.permutation(200)
    forest = ALNClassifier(luts=20, confirm=False, inputs="int16")
    forest.fit(values[order, None], values[order] > 4000)
    assert forest.predict([[4095], [4096]]).tolist() == [False, True]


@pytest.mark.parametrize("spacing", [1, 5])
def test_a_truth_table_is_exact(spacing):
    """No search finds the parity of eight bits, so this is the diagram, which reads single bits."""
    rows = np.array(list(product(range(16), repeat=2)))
    parity = np.bitwise_count(rows).sum(axis=1) % 2
    forest = CounterALNClassifier(voters=1, confirm=False, inputs="int8")
    assert forest.fit(spacing * rows, parity).score(spacing * rows, parity) == 1
    assert (
        forest.predict([[-100, 0], [127, 1]]) == forest.predict([[0, 0], [15 * spacing, 1]])
    ).all()


def test_the_checks_find_a_high_bit_that_is_not_read(monkeypatch):
    rows = np.random.default_rng(0).integers(0, 16, (200, 2))
    forest = ALNClassifier(luts=40, confirm=False, inputs="int32").fit(rows, rows.sum(axis=1) > 15)
    checks, compare = directed_checks(forest.model_), literals.at_least_each
    monkeypatch.setattr(
        literals,
        "at_least_each",
        lambda netlist, bits, each: compare(netlist, [*bits[:20], ZERO, *bits[21:]], each),
    )
    with pytest.raises(MismatchError):
        simulate(forest, checks.corners[:1], simulator="icarus", checks=checks)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("", "subtracting, multiplying, rounding down and clipping"),
        (f"--inputs {INPUTS}", "the host does no arithmetic"),
    ],
)
def test_rtl_and_the_report_say_what_is_left_to_the_host(run, tmp_path, monkeypatch, options, said):
    monkeypatch.chdir(tmp_path)
    ROWS.assign(label=ROWS["volts"] > 4.096).to_csv("rows.csv", index=False)
    run(f"train aln rows.csv -o model --luts 30 --no-confirm {options}")
    assert said in run("rtl model -o core").err
    run("report model -o page.html")
    page = read_page(tmp_path / "page.html")
    assert said in page.one("#host").text
    if options:
        assert "volts 0 int16*0.001 -32.768 to 32.767" in page.one("#inputs").text
        assert "volts ≥ 4.096" in page.text or "volts < 4.096" in page.text
        assert len(json.loads((tmp_path / "core/manifest.json").read_text())["fields"]) == 5
