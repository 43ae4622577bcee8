from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from linting import lint
from random_memories import random_cues, random_memory, restless_memory, surest_memory
from recall_timing import timed_recalls

from gatewood import HopfieldMemory
from gatewood.boards.board import load_board
from gatewood.flows.simulate import MismatchError, simulate
from gatewood.models.errors import InputError
from gatewood.models.hopfield.answers import Status
from gatewood.models.hopfield.patterns import random_patterns, with_noise
from gatewood.rtl.convert import write_verilog
from gatewood.rtl.core import CoreOptions, plan_core
from gatewood.rtl.export import TOP
from gatewood.rtl.hopfield import flip
from gatewood.rtl.hopfield.flip import plan_flip

ENGINES = [("parallel", "matrix"), ("flip", "matrix"), ("overlap", "hebb"), ("overlap", "dense")]


def every_cue(units, values=(-1, 1)):
    return np.array(list(product(values, repeat=units)), np.int8)


def clocks_of(core, cues):
    """Runs the MyHDL itself, which must agree with the golden model as its Verilog does."""
    inputs = core.model.cue_words(cues)
    outputs, clocks = timed_recalls(core, inputs)
    assert np.array_equal(outputs, core.model.evaluate(inputs))
    return np.array(clocks)


@pytest.mark.parametrize(
    ("engine", "form", "synchronous"),
    [
        *product(["parallel", "flip"], ["matrix"], [False, True]),
        ("overlap", "hebb", True),
        ("overlap", "dense", False),
    ],
)
def test_every_cue_of_ten_units(engine, form, synchronous):
    max_steps = 1 if form == "dense" else 2
    memory = random_memory(
        2, 10, form, patterns=6, shuffled=True, synchronous=synchronous, max_steps=max_steps
    )
    cues = every_cue(10)
    endings = set(Status) - (set() if synchronous else {Status.CYCLE})
    assert set(memory.recall(cues).status) == endings
    simulate(memory, memory.cue_words(cues), options=CoreOptions(engine=engine))


@pytest.mark.parametrize(("engine", "form"), ENGINES)
@pytest.mark.parametrize(
    ("units", "patterns", "bits", "synchronous"),
    [(2, 1, 2, False), (8, 5, 8, True), (17, 2, 3, False)],
)
def test_awkward_shapes(engine, form, units, patterns, bits, synchronous):
    memory = random_memory(3, units, form, patterns, bits, synchronous=synchronous, max_steps=3)
    core = plan_core(memory, CoreOptions(engine=engine))
    assert clocks_of(core, random_cues(memory, 6)).max() <= core.interval


@pytest.mark.parametrize("engine", ["parallel", "flip", "overlap"])
def test_every_partly_unknown_cue(engine):
    memory = random_memory(0, 4, "hebb", patterns=2)
    clocks_of(plan_core(memory, CoreOptions(engine=engine)), every_cue(4, (-1, 0, 1)))


@pytest.mark.parametrize("engine", ["parallel", "flip"])
@pytest.mark.parametrize("weight", [0, 127, -128, 1])
def test_zero_and_largest_fields(engine, weight):
    memory = replace(random_memory(0, 9), weights=weight * (1 - np.eye(9, dtype=int)))
    cues = np.vstack([np.outer([1, 0, -1], np.ones(9, int)), random_cues(memory, 6)])
    clocks_of(plan_core(memory, CoreOptions(engine=engine)), cues)


@pytest.mark.parametrize("form", ["hebb", "dense"])
@pytest.mark.parametrize("units", [7, 8])
def test_largest_overlaps(form, units):
    memory = replace(random_memory(0, units, form), patterns=np.ones((4, units), np.int8))
    clocks_of(plan_core(memory, CoreOptions(engine="overlap")), np.outer([1, -1], [1] * units))


@pytest.mark.parametrize(("turns", "synchronous"), [(2, False), (3, True), (8, False)])
def test_fewer_lanes_than_units(turns, synchronous):
    memory = random_memory(1, 13, synchronous=synchronous, max_steps=3)
    core, cues = plan_flip(memory, turns), random_cues(memory, 5)
    flips = memory.recall(cues).flips + (cues == 0).sum(axis=1)
    assert np.array_equal(clocks_of(core, cues), 13 * turns + (turns + 3) * flips + 6)


def test_fewer_lanes_through_the_link():
    options = CoreOptions(board=load_board("icebreaker"))
    memory = random_memory(1, 62, bits=8, max_steps=1)
    assert plan_core(memory, options).layout.turns > 1
    simulate(memory, memory.cue_words(random_cues(memory, 2)), level="board", options=options)


@pytest.mark.parametrize("synchronous", [False, True])
def test_a_lane_per_unit_takes_four_clocks_a_flip(synchronous):
    memory = random_memory(0, 20, synchronous=synchronous)
    cues = random_cues(memory, 6)
    flips = memory.recall(cues).flips + (cues == 0).sum(axis=1)
    clocks = clocks_of(plan_core(memory, CoreOptions(engine="flip")), cues)
    assert np.array_equal(clocks, 20 + 4 * flips + 6)


def test_a_synchronous_step_takes_four_clocks():
    memory = random_memory(0, 16, synchronous=True)
    cues = every_cue(16)[::9001]
    core = plan_core(memory)
    assert core.details() == {"engine": "parallel", "clocks_per_step": 4}
    assert np.array_equal(clocks_of(core, cues), 4 * (memory.recall(cues).steps + 1) + 1)


@pytest.mark.parametrize("engine", ["parallel", "flip"])
def test_every_cue_of_six_units_that_go_surest_first(engine):
    memory, cues = restless_memory(), every_cue(6)
    assert set(memory.recall(cues).status) == {Status.CONVERGED, Status.LIMIT}
    cues = np.vstack([cues, random_cues(memory, 40)])
    simulate(memory, memory.cue_words(cues), options=CoreOptions(engine=engine), clocks=2000)


@pytest.mark.parametrize(("cut", "turns"), [("verdicts", 3), ("requests", 1)])
def test_the_searches_of_large_memories(cut, turns, monkeypatch, tmp_path):
    monkeypatch.setattr(flip, "_cuts", lambda units, period: (cut, "picking"))
    memory = surest_memory(0, 13, bits=5, levels=16)
    core = plan_flip(memory, turns)
    assert core.details()["clocks_per_flip"] == turns + 4
    clocks_of(core, random_cues(memory, 12))
    assert lint(write_verilog(core, TOP, tmp_path)) == ""


@pytest.mark.parametrize("engine", ["parallel", "flip"])
@pytest.mark.parametrize(("units", "weight"), [(2, 1), (5, 0), (5, -128), (9, 127)])
def test_thresholds_beside_zero_and_largest_fields(engine, units, weight):
    memory = replace(surest_memory(0, units, 6), weights=weight * (1 - np.eye(units, dtype=int)))
    core = plan_core(memory, CoreOptions(engine=engine, optimize="latency"))
    clocks_of(core, np.vstack([np.outer([1, 0, -1], np.ones(units, int)), random_cues(memory, 4)]))


def test_the_surest_first_take_at_most_a_quarter_more_clocks():
    rng = np.random.default_rng(0)
    surest = HopfieldMemory().fit(random_patterns(8, 24, rng)).model_
    cues = with_noise(surest.patterns, 2, rng)
    in_turn = replace(surest, thresholds=None)
    assert (clocks_of(plan_core(surest), cues) <= 1.25 * clocks_of(plan_core(in_turn), cues)).all()


def test_the_bench_sees_wrong_thresholds_with_no_rows_to_go_by(tmp_path):
    memory = surest_memory(0, 16)
    wrong = replace(
        memory, thresholds=memory.thresholds._replace(spacing=2 * memory.thresholds.spacing)
    )
    source = write_verilog(plan_core(wrong), TOP, tmp_path)
    with pytest.raises(MismatchError, match="`corners`, wrong answer"):
        simulate(memory, memory.cue_words(memory.patterns[:1]), sources=[source], clocks=1)


def test_the_bench_sees_one_wrong_weight(tmp_path):
    memory = random_memory(0)
    weights = memory.weights.copy()
    weights[0, 1] = weights[1, 0] = weights[0, 1] ^ 2
    wrong = write_verilog(plan_core(replace(memory, weights=weights)), TOP, tmp_path)
    with pytest.raises(MismatchError, match="wrong answer"):
        simulate(memory, memory.cue_words(every_cue(10)), sources=[wrong])


@pytest.mark.parametrize(("engine", "form"), ENGINES)
def test_the_verilog_is_clean(engine, form, tmp_path):
    core = plan_core(random_memory(0, 13, form, patterns=33), CoreOptions(engine=engine))
    assert lint(write_verilog(core, TOP, tmp_path)) == ""


@pytest.mark.parametrize("engine", ["parallel", "flip"])
def test_the_verilog_of_thresholds_is_clean(engine, tmp_path, capfd):
    core = plan_core(surest_memory(0, 13), CoreOptions(engine=engine))
    assert lint(write_verilog(core, TOP, tmp_path)) == capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("units", "form", "synchronous", "board", "expected"),
    [
        (128, "matrix", False, "icebreaker", {"engine": "flip", "lanes": 43}),
        (256, "matrix", False, "ulx3s-85f", {"engine": "flip", "lanes": 256}),
        (24, "matrix", True, "ulx3s-85f", {"engine": "parallel"}),
        (64, "matrix", True, "icebreaker", {"engine": "flip"}),
        (64, "hebb", False, "icebreaker", {"engine": "flip"}),
        (200, "hebb", False, "icebreaker", {"engine": "overlap"}),
        (64, "dense", False, "ulx3s-85f", {"engine": "overlap"}),
    ],
)
def test_the_engine_suits_the_memory_and_the_board(units, form, synchronous, board, expected):
    memory = random_memory(0, units, form, patterns=9, synchronous=synchronous)
    details = plan_core(memory, CoreOptions(board=load_board(board))).details()
    assert expected.items() <= details.items()


@pytest.mark.parametrize(
    ("units", "form", "engine", "message"),
    [
        (10, "dense", "flip", "needs a weight matrix"),
        (10, "matrix", "overlap", "only a dense memory or Hebb"),
        (10, "matrix", "serial", "no engine 'serial'"),
        (100, "matrix", "parallel", "logic cells"),
        (300, "matrix", None, r"icebreaker: .*needs \d+ block RAMs, and there are 30"),
    ],
)
def test_an_impossible_engine_is_refused(units, form, engine, message):
    options = CoreOptions(engine=engine, board=load_board("icebreaker"))
    with pytest.raises(InputError, match=message):
        plan_core(random_memory(0, units, form), options)
