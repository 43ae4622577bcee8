"""The stored engine of forests: its programs, its machine and its capacity."""

from dataclasses import replace

import numpy as np
import pytest
from linting import lint
from random_models import random_forest

from gatewood.boards.board import load_board
from gatewood.flows.simulate import simulate
from gatewood.models.encoding import words
from gatewood.models.encoding.fields import RawField
from gatewood.models.encoding.targets import Quantity
from gatewood.models.errors import InputError
from gatewood.models.forest.golden import Gate, Vote
from gatewood.models.forest.literals import AtLeast, HasBit
from gatewood.rtl.core import CoreOptions, plan_core
from gatewood.rtl.export import write_rtl
from gatewood.rtl.stored.instructions import FIRST, INVERT, Op
from gatewood.rtl.stored.program import compile_forest

STORED = CoreOptions(engine="stored")


def tangled(seed, gates=40, **shape):
    """Gates of any table, of none to four inputs, that read any earlier signals."""
    forest, rng = random_forest(seed, **shape), np.random.default_rng(seed)
    first, more = len(forest.literals) + len(forest.gates), []
    for signal in range(first, first + gates):
        inputs = rng.integers(signal, size=rng.integers(5)).tolist()
        more.append(Gate(int(rng.integers(2**2 ** len(inputs))), tuple(inputs)))
    drawn = rng.integers([0, 0, -4], [first + gates, len(forest.biases), 5], (gates // 2, 3))
    votes = forest.votes + tuple(Vote(*vote) for vote in drawn.tolist())
    return replace(forest, gates=forest.gates + tuple(more), votes=votes)


def chained(length):
    """One tree of ANDs and ORs in turn, so deep that its tests jump far."""
    forest = random_forest(1, classes=2, trees=0, fields=17, width=12)
    first, gates = len(forest.literals), [Gate(0b10, (0,))]
    for index in range(length):
        gates.append(Gate((0b1110, 0b1000)[index % 2], (first + index, 5 * index % 84)))
    return replace(forest, gates=tuple(gates), votes=(Vote(first + length, 1, 2),), biases=(1, 0))


def quantity(seed):
    forest = tangled(seed, 16, classes=1, trees=2, fields=2)
    votes = tuple(vote._replace(weight=vote.weight * 30_001) for vote in forest.votes)
    return replace(forest, votes=votes, biases=(2**23,), target=Quantity(24, 0.0, 1.0))


def raw(seed):
    forest, rng = random_forest(seed, classes=3, trees=4), np.random.default_rng(seed)
    types = [(32, True), (1, True), (13, False), (7, True), (32, False), (2, True)]
    fields = tuple(RawField(f"x{i}", *kind, 1.0) for i, kind in enumerate(types))
    literals = []
    for index, (width, _) in enumerate(types):
        literals += [AtLeast(index, int(each)) for each in rng.integers(1, 2**width, 4)]
        literals.append(HasBit(index, width - 1))
    return replace(forest, encoder=replace(forest.encoder, fields=fields), literals=tuple(literals))


def run(program, bits):
    """The totals that a program reports, as the manual describes the instructions."""
    signals, totals, code, place = list(bits), {}, 0, 0
    while True:
        op, number, table, pair, candidate = program[place]
        a, b = [signals[signal] for signal in pair] or (0, 0)
        entry = table >> (a + 2 * b) & 1
        place += number if op == Op.JUMP or (op == Op.TEST and entry) else 1
        if op in (Op.SET, Op.VOTE):
            totals[candidate] = number + (totals[candidate] if op == Op.VOTE else 0)
        elif op in (Op.STORE, Op.COMPARE):
            signals.append(entry if op == Op.STORE else int(code >= number))
        elif op == Op.TAKE:
            code = 4 * code * (not table & FIRST) + 2 * (b ^ bool(table & INVERT)) + a
        elif op == Op.FINISH:
            return [totals[candidate] for candidate in sorted(totals)]


def some_words(forest, count=40):
    rng = np.random.default_rng(0)
    random = words.random_words(count, forest.input_bits, rng)
    return np.concatenate([random, *forest.corner_cases(rng).values()])


def snug(forest):
    """No more instructions than the forest has, so that the stated latency is put to the test."""
    core = plan_core(forest, STORED)
    instructions = compile_forest(forest).needs.instructions
    return replace(STORED, capacity={**core.capacity, "instructions": instructions})


@pytest.mark.parametrize("make", [random_forest, tangled, quantity, raw])
def test_programs_give_the_golden_totals(make):
    for forest in map(make, range(8)):
        inputs, program = some_words(forest), compile_forest(forest).instructions
        found = [run(program, bits) for bits in words.to_bits(inputs, forest.input_bits).tolist()]
        assert found == forest.totals(inputs).tolist()


def test_a_tree_of_any_depth_compiles():
    forest = chained(3000)
    inputs, program = some_words(forest, 10)[:20], compile_forest(forest).instructions
    found = [run(program, bits) for bits in words.to_bits(inputs, forest.input_bits).tolist()]
    assert found == forest.totals(inputs).tolist()


SHAPES = {
    "shared gates, with scores": tangled(0, 16, trees=2, fields=2).deciding(scores=True, unsure=2),
    "far jumps, and a byte a beat": chained(70),
    "a quantity": quantity(1),
    "raw words": raw(2),
    "no jumps": replace(random_forest(3, fields=1, width=1), votes=()),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_machine_matches_the_golden_model_and_is_lint_clean(shape, tmp_path):
    forest = SHAPES[shape]
    options = snug(forest)
    source = tmp_path / write_rtl(forest, tmp_path, options)["sources"][0]
    inputs = some_words(forest, 10)[:10]
    summary = simulate(forest, inputs, options=options, sources=[source], clocks=2000)
    assert lint(source) == ""
    if shape == "no jumps":
        core = plan_core(forest, options)
        assert (summary["latency"], summary["interval"]) == (core.latency, core.interval)
    if shape.startswith("far jumps"):
        assert plan_core(forest, options).input.beats > 1
        assert Op.JUMP in {each.op for each in compile_forest(forest).instructions}


def test_its_vhdl_matches_too(debian_program):
    debian_program("ghdl")
    forest = raw(4)
    simulate(forest, some_words(forest, 4)[:4], simulator="ghdl", options=snug(forest), clocks=2000)


def test_a_build_holds_other_forests_of_its_columns_and_classes():
    options = replace(STORED, board=load_board("icestick"))
    built = plan_core(random_forest(0, trees=3, width=1), options)
    other = plan_core(random_forest(1, trees=60, width=12), CoreOptions(capacity=built.capacity))
    assert (other.input, other.output, other.latency) == (built.input, built.output, built.latency)


def test_a_forest_that_does_not_fit_is_refused_with_both_sizes():
    large, options = random_forest(0, trees=400), replace(STORED, board=load_board("icestick"))
    needed = f"{compile_forest(large).needs.instructions:,} instructions"
    with pytest.raises(InputError, match=rf"{needed}, and there is room for \d,\d+\."):
        plan_core(large, options)
    capacity = plan_core(random_forest(0), options).capacity
    with pytest.raises(InputError, match=f"{needed}, and the build holds 1,536"):
        plan_core(large, CoreOptions(capacity=capacity))
    with pytest.raises(InputError, match="3 classes, and the build has 4"):
        plan_core(random_forest(0, classes=3), CoreOptions(capacity=capacity))


def test_only_the_stored_engine_is_reloadable():
    assert plan_core(random_forest(0), CoreOptions(reloadable=True)).details()["engine"] == "stored"
    with pytest.raises(InputError, match="reloadable"):
        plan_core(random_forest(0), CoreOptions(engine="logic", reloadable=True))
