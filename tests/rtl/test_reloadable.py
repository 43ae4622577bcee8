"""A reloadable core's circuit depends on its capacity alone, and runs every model that fits."""

from dataclasses import replace

import numpy as np
import pytest
from linting import lint
from random_memories import random_memory, surest_memory
from random_models import random_forest
from random_networks import random_map, random_network

from gatewood.boards.board import load_board
from gatewood.flows.build.reuse_tables import without_tables
from gatewood.flows.simulate import simulate
from gatewood.models.dense.golden import Layer
from gatewood.models.encoding.words import random_words
from gatewood.models.errors import InputError
from gatewood.rtl.convert import write_verilog
from gatewood.rtl.core import CoreOptions, plan_core
from gatewood.rtl.export import TOP

RELOADABLE = CoreOptions(reloadable=True)


def extreme(network):
    """Its sums are as far from zero as any weights can make them."""
    weights = np.outer([1, -1, 1], np.full(network.shape.fields, 128)).clip(max=127)
    return replace(network, layers=(Layer.of(weights, [0, 2**17, -5]),))


def memory(seed, form, patterns, **others):
    return random_memory(seed, 9, form, patterns, max_steps=2, **others)


PAIRS = {
    "a network gains ramps": (random_network(0), random_network(1, 6, (4,), ramps=9)),
    "a network loses them": (random_network(0, ramps=5, classes=0), random_network(1, classes=0)),
    "the largest weights": (random_network(0, 3, ()), extreme(random_network(0, 6, ()))),
    "a smaller map": (random_map(0), random_map(1, 5, (2, 3))),
    "wider weights": (memory(0, "matrix", 1, bits=2), memory(1, "matrix", 1, shuffled=True)),
    "narrower weights, surest first": (surest_memory(0, 9), surest_memory(1, 9, bits=3)),
    "wider weights, surest first": (surest_memory(0, 9, bits=2), surest_memory(1, 9)),
    "more Hebb patterns": (memory(0, "hebb", 2), memory(1, "hebb", 5)),
    "fewer dense patterns": (memory(0, "dense", 7), memory(1, "dense", 3)),
}


@pytest.mark.parametrize("pair", PAIRS)
def test_another_model_changes_only_the_tables_and_gets_its_own_answers(pair, tmp_path):
    first, second = PAIRS[pair]
    built = plan_core(first, RELOADABLE)
    earlier = write_verilog(built, TOP, tmp_path).read_text()
    options = CoreOptions(capacity=built.capacity)
    source = write_verilog(plan_core(second, options), TOP, tmp_path)
    assert source.read_text() != earlier
    assert without_tables(source.read_text()) == without_tables(earlier)
    assert lint(source) == ""
    inputs = random_words(6, second.input_bits, np.random.default_rng(0))
    simulate(second, inputs, options=options, sources=[source], clocks=500)


def test_a_network_is_loaded_in_vhdl_too(debian_program):
    debian_program("ghdl")
    network = random_network(0, 3, (), ramps=2)
    inputs = random_words(2, network.input_bits, np.random.default_rng(0))
    simulate(network, inputs, options=RELOADABLE, simulator="ghdl", clocks=100)


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        (random_network(0), random_network(0, hidden=(7,)), "7 units in layer 1, .* holds 6"),
        (random_network(0), random_network(0, hidden=(3, 3)), "3 layers, and the build has 2"),
        (random_network(0), random_network(0, ramps=40), "40 ramps"),
        (random_network(0), random_map(0), "kohonen"),
        (random_network(0), random_forest(0), "engine"),
        (random_forest(0), memory(0, "hebb", 1), "engine"),
        (memory(0, "hebb", 2), memory(0, "hebb", 17), "17 patterns, and the build holds 16"),
        (memory(0, "hebb", 2), memory(0, "dense", 2), "rule"),
        (memory(0, "matrix", 2), memory(0, "matrix", 2, bits=6), "6 weight bits, .* holds 4"),
        (surest_memory(0, 9), surest_memory(0, 9, bits=6), "6 weight bits, .* holds 4"),
        (memory(0, "matrix", 2), surest_memory(0, 9), "update is surest.*--update index"),
        (surest_memory(0, 9), memory(0, "matrix", 2), "asynchronous.*--update surest"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(first, second, reason):
    capacity = plan_core(first, RELOADABLE).capacity
    with pytest.raises(InputError, match=reason):
        plan_core(second, CoreOptions(capacity=capacity))


def test_a_small_board_gets_less_room_and_then_none():
    options = replace(RELOADABLE, board=load_board("icestick"))
    assert plan_core(memory(0, "hebb", 15), RELOADABLE).capacity["patterns"] == 30
    assert 15 <= plan_core(memory(0, "hebb", 15), options).capacity["patterns"] < 30
    with pytest.raises(InputError, match="to be reloadable"):
        plan_core(memory(0, "hebb", 34), options)


def test_the_parallel_engine_is_not_reloadable():
    with pytest.raises(InputError, match="cannot be reloadable"):
        plan_core(memory(0, "matrix", 1), replace(RELOADABLE, engine="parallel"))
