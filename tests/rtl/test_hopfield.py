from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from linting import lint
from random_memories import random_cues, random_memory
from recall_timing import timed_recalls

from gatewood.boards.board import load_board
from gatewood.flows.simulate import MismatchError, simulate
from gatewood.models.errors import InputError
from gatewood.models.hopfield.answers import Status
from gatewood.rtl.convert import write_verilog
from gatewood.rtl.core import CoreOptions, plan_core
from gatewood.rtl.export import TOP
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
