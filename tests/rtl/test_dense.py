"""The multiply-accumulate engine against the golden models, as written and as synthesised."""

import re
from dataclasses import replace

import numpy as np
import pytest
from linting import lint
from random_networks import random_map, random_network

from gatewood.boards.board import load_board
from gatewood.flows import simulate as flow
from gatewood.flows.build.project import FAMILIES, NETLIST
from gatewood.flows.sim.gatelevel import netlist_verilog, write_gate_level
from gatewood.flows.sim.primitives import primitive_models
from gatewood.flows.simulate import MismatchError, simulate
from gatewood.flows.tools import run_yosys
from gatewood.models.dense.golden import Layer, Shape
from gatewood.models.encoding.words import random_words
from gatewood.rtl.convert import write_verilog
from gatewood.rtl.core import CoreOptions, plan_core
from gatewood.rtl.dense import engine
from gatewood.rtl.dense.layout import LaneLayout, choose_layout, shortfall
from gatewood.rtl.export import TOP
from gatewood.rtl.top import TOP_NAME, plan_top


def at_the_limits(classes):
    """Every product is the largest or the least that there can be."""
    weights = np.repeat([[-128], [127], [-128]][: classes or 1], 32, axis=1)
    layer = Layer.of(weights, [2**21, 0, 2**21 - 1][: classes or 1], 5 * (not classes))
    return replace(random_network(0, 32, (), classes), layers=(layer,))


DEEP = random_network(1, 9, (16, 1, 7), 4, ramps=13)
CASES = {
    "deep, one lane": (DEEP, 1),
    "deep, rows part filled": (DEEP, 4),
    "lanes that are never used": (random_network(1, ramps=5), 8),
    "quantity": (random_network(2, 16, (8,), 0), 8),
    "one weight": (random_network(3, 1, (), 0), 1),
    "one ramp": (random_network(4, 1, (2,), 2, ramps=1), 2),
    "300 classes": (random_network(5, 3, (), 300), 4),
    "limits of classes": (at_the_limits(3), 32),
    "limits of a quantity": (at_the_limits(0), 16),
    "map": (random_map(6, 16, (4, 4)), 8),
    "map with ties": (random_map(7, 1, (5, 8)), 1),
    "map with ramps": (random_map(8, 3, ramps=6), 2),
}


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    monkeypatch.setattr(flow, "CORE_CLOCKS", 1000)


def check(monkeypatch, model, lanes, **settings):
    monkeypatch.setattr(engine, "choose_layout", lambda shape, *_, **__: LaneLayout(shape, lanes))
    inputs = random_words(12, model.input_bits, np.random.default_rng(0))
    assert len(np.unique(model.evaluate(inputs), axis=0)) > 1
    return simulate(model, inputs, **settings)


@pytest.mark.parametrize("case", CASES)
def test_the_core_matches_in_exactly_its_stated_clocks(monkeypatch, capfd, case):
    model, lanes = CASES[case]
    summary, layout = check(monkeypatch, model, lanes), LaneLayout(model.shape, lanes)
    assert (summary["latency"], summary["interval"]) == (layout.latency, layout.interval)
    assert "Warning" not in capfd.readouterr().err


@pytest.mark.parametrize("case", ["deep, rows part filled", "map"])
def test_under_verilator(monkeypatch, case):
    assert check(monkeypatch, *CASES[case], simulator="verilator")["words"]["rows"] == 12


def test_only_a_long_run_repays_verilator():
    core = plan_core(random_map(0, fields=50))
    assert not flow._is_long(core, inputs=10_000, directed=8, rows=2, clocks=None)
    assert flow._is_long(core, inputs=10_000, directed=8, rows=None, clocks=None)


def test_a_slow_core_gets_the_rows_that_are_quick_unless_more_are_asked(monkeypatch, caplog):
    monkeypatch.setitem(flow.ROW_CLOCKS, "icarus", 1)
    with caplog.at_level("INFO"):
        assert check(monkeypatch, *CASES["map"])["words"]["rows"] == flow.LEAST_CORE_WORDS
    assert "--rows 12 sends every row" in caplog.text
    assert check(monkeypatch, *CASES["map"], rows=12)["words"]["rows"] == 12


@pytest.mark.parametrize("case", ["deep, rows part filled", "one weight", "map"])
def test_lint_is_clean(tmp_path, case):
    assert lint(write_verilog(engine.plan_lanes(*CASES[case]), TOP, tmp_path)) == ""


def test_one_wrong_weight_is_caught(monkeypatch, tmp_path):
    model, lanes = CASES["quantity"]
    weights = model.layers[1].weights.copy()
    weights[0, 3] ^= 1
    faulty = replace(model, layers=(model.layers[0], model.layers[1]._replace(weights=weights)))
    source = write_verilog(engine.plan_lanes(faulty, lanes), TOP, tmp_path)
    with pytest.raises(MismatchError, match="wrong answer"):
        check(monkeypatch, model, lanes, sources=[source])


@pytest.mark.parametrize(
    ("family", "lanes", "multiplier", "block_ram"),
    [
        ("ice40", 1, "SB_MAC16", "SB_RAM40_4K"),
        ("ice40", 4, "SB_MAC16", "SB_RAM40_4K"),
        ("ecp5", 4, "MULT18X18D", "DP16KD"),
    ],
)
def test_the_netlist_has_a_dsp_block_for_each_lane_and_matches(
    monkeypatch, tmp_path, family, lanes, multiplier, block_ram
):
    model = random_network(0, 3, (3,), 0, ramps=5)
    source = write_verilog(engine.plan_lanes(model, lanes), TOP_NAME, tmp_path)
    run_yosys([f"read_verilog {source.name}", *FAMILIES[family].synthesis(True)], tmp_path)
    gates = netlist_verilog(tmp_path / NETLIST)
    assert len(re.findall(rf"^\s*{multiplier}\b", gates, re.MULTILINE)) == lanes
    assert block_ram in gates
    source.write_text(primitive_models(family) + gates.replace(TOP_NAME, TOP))
    check(monkeypatch, model, lanes, sources=[source])


def test_a_bitstream_is_read_back_with_all_its_dsp_blocks(debian_program, monkeypatch, tmp_path):
    debian_program("icebox_vlog")
    monkeypatch.setitem(flow.PIN_CLOCKS, "icarus", 2000)
    model = random_map(0, 8, (4, 4))
    options = CoreOptions(board=load_board("icebreaker"), optimize="latency")
    sources = write_gate_level(plan_top(plan_core(model, options), options), "bitstream", tmp_path)
    assert sources[-1].read_text().count("SB_MAC16") == 8
    settings = {"simulator": "icarus", "rows": 4}
    check(monkeypatch, model, 8, level="bitstream", options=options, sources=sources, **settings)


@pytest.mark.parametrize(
    ("board", "shape", "lanes"),
    [
        ("icebreaker", Shape(64, 0, (64, 32, 10)), 8),
        ("icebreaker", Shape(64, 0, (128, 32, 10)), 2),
        ("icebreaker", Shape(2, 0, (64,)), 2),
        ("icestick", Shape(64, 0, (32, 10)), 2),
        ("ulx3s-25f", Shape(784, 0, (32, 10)), 16),
        ("ulx3s-85f", Shape(784, 0, (128, 10)), 32),
    ],
)
def test_the_quickest_lanes_suit_the_board_and_the_model(board, shape, lanes):
    assert choose_layout(shape, load_board(board), quickest=True).lanes == lanes


@pytest.mark.parametrize(
    ("shape", "lanes"),
    [
        (Shape(16, 0, (16, 6)), 1),
        (Shape(16, 0, (256,)), 4),
        (Shape(16, 16, (200,)), 1),
        (Shape(16, 0, (96, 64, 4)), 8),
    ],
)
def test_a_board_gets_the_fewest_lanes_that_keep_up_with_its_link(shape, lanes):
    """At 12 MHz and 1,000,000 baud, a byte takes 120 clocks."""
    layout = choose_layout(shape, load_board("icebreaker"))
    assert layout.lanes == lanes
    assert layout.interval <= 120 * 16 * (2 if shape.ramps else 1)


def test_a_budget_stays_with_the_model_and_latency_asks_for_more_lanes():
    def lanes(budget, **options):
        model = replace(random_network(0, 16, (16,), 6), lut_budget=budget)
        return plan_core(model, CoreOptions(**options)).layout.lanes

    board = load_board("icebreaker")
    assert (lanes(None), lanes(5000), lanes(None, board=board)) == (8, 1, 1)
    assert lanes(None, board=board, optimize="latency") == 8
    assert lanes(900, optimize="latency") == 2
    assert "even with one lane" in shortfall(Shape(16, 0, (16, 6)), None, 300)
