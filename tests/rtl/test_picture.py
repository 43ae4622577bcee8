"""The core of a sliding forest against its golden model, as written and as synthesised."""

from dataclasses import replace

import numpy as np
import pytest
from linting import lint
from random_pictures import random_forest, random_pictures

from gatewood.boards.board import load_board
from gatewood.flows import simulate as flow
from gatewood.flows.build.output_registers import use_output_registers
from gatewood.flows.build.project import FAMILIES, NETLIST
from gatewood.flows.sim.gatelevel import netlist_verilog
from gatewood.flows.sim.primitives import primitive_models
from gatewood.flows.simulate import MismatchError, simulate
from gatewood.flows.size import count_luts
from gatewood.flows.tools import run_yosys
from gatewood.models.errors import InputError
from gatewood.models.faults import search
from gatewood.rtl.convert import write_verilog
from gatewood.rtl.core import CoreOptions, plan_core
from gatewood.rtl.export import TOP
from gatewood.rtl.picture.size import needs
from gatewood.rtl.top import TOP_NAME

SMALL = {"height": 8, "width": 8, "window": 3, "trees": 12}
GREY = random_forest(1, **SMALL, edges=False, classes=2, lanes=1, vote_bits=2)
EVERYTHING = random_forest(1, 9, 11, colour=True, block=2, window=2, tones=True)
CASES = {
    "grey": (GREY, "latency"),
    "edges": (random_forest(1, 8, 9, window=3, lanes=5), "clock"),
    "everything": (EVERYTHING, "clock"),
    "everything, unpipelined": (EVERYTHING, "latency"),
    "large blocks": (random_forest(1, 12, 8, window=1, block=4, lanes=3, trees=8), "clock"),
    "one cell, spare lanes": (random_forest(1, 8, 8, window=1, edges=False, lanes=24), "clock"),
    "red alone, 100 classes": (
        random_forest(1, **SMALL, colour=True, planes=[("red", 9)], classes=100, lanes=6),
        "latency",
    ),
    "down alone": (random_forest(1, 8, 8, window=1, planes=[("down", 99)], tones=True), "latency"),
}
NO_BOARD, ICEBREAKER = CoreOptions(), CoreOptions(board=load_board("icebreaker"))
EIGHT_PLANES = [(name, level) for name in ("across", "down") for level in (-40, -12, 13, 41)]


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    monkeypatch.setattr(flow, "CORE_CLOCKS", 500)
    monkeypatch.setattr(search, "SEARCH_WORK", 2e8)


def check(model, **settings):
    pictures = random_pictures(model, 12)
    assert len(np.unique(model.evaluate(pictures))) > 1
    return simulate(model, pictures, **settings)


@pytest.mark.parametrize("case", CASES)
def test_the_core_matches_in_exactly_its_stated_clocks(capfd, tmp_path, case):
    model, options = CASES[case][0], CoreOptions(optimize=CASES[case][1])
    core = plan_core(model, options)
    source = write_verilog(core, TOP, tmp_path)
    assert capfd.readouterr().err == "", "MyHDL warned"
    assert lint(source) == ""
    summary = check(model, options=options, sources=[source])
    assert (summary["latency"], summary["interval"]) == (core.latency, core.interval)


def test_with_no_trees_the_first_of_the_largest_biases_wins(capfd):
    model = replace(random_forest(0, 8, 8, trees=0), biases=(-(10**8), 3, 70, 70, 69))
    assert simulate(model, random_pictures(model, 1))["words"]["rows"] == 1
    assert "Warning" not in capfd.readouterr().err


def test_a_packed_table_matches_under_verilator(monkeypatch):
    model = random_forest(2, 8, 8, window=2, trees=90, classes=12, lanes=4)
    monkeypatch.setattr("gatewood.rtl.picture.layout.Layout.pixel_rams", 30)
    assert plan_core(model).layout.votes.packed
    check(model, simulator="verilator", clocks=20_000)


def test_a_threshold_that_is_off_by_one_is_caught(tmp_path):
    faults = GREY.faults(np.random.default_rng(0))
    source = write_verilog(plan_core(faults.faulty(faults.count - 1)), TOP, tmp_path)
    with pytest.raises(MismatchError, match="wrong answer"):
        check(GREY, sources=[source], clocks=5000)


def test_a_fast_ecp5_netlist_uses_the_output_registers_and_matches(tmp_path):
    model = CASES["edges"][0]
    source = write_verilog(plan_core(model), TOP_NAME, tmp_path)
    run_yosys([f"read_verilog {source.name}", *FAMILIES["ecp5"].synthesis(False)], tmp_path)
    use_output_registers(tmp_path / NETLIST, TOP_NAME)
    gates = netlist_verilog(tmp_path / NETLIST)
    assert gates.count('.REGMODE_B("OUTREG")') == gates.count("DP16KD #") == 2
    source.write_text(primitive_models("ecp5") + gates.replace(TOP_NAME, TOP))
    check(model, sources=[source])


def test_the_estimate_is_close_and_little_is_spent_beside_the_trees():
    shape = {"window": 12, "edges": False, "planes": [("grey", 96)], "literals": [7], "bands": 5}
    model = random_forest(0, 28, 28, trees=260, classes=10, lanes=5, **shape)
    luts, estimate = count_luts(plan_core(model)), needs(model, NO_BOARD)
    assert luts <= estimate.luts <= 1.02 * luts
    assert luts <= 3 * 260 + 110
    assert estimate.interval == plan_core(model).interval < 1600


def test_the_votes_of_43_classes_fit_an_up5k_with_any_lanes():
    shape = {"window": 8, "planes": EIGHT_PLANES, "tones": True}
    model = replace(random_forest(0, 32, 32, trees=550, classes=43, **shape), biases=(0,) * 43)
    for lanes in range(4, 11):
        for options in NO_BOARD, ICEBREAKER:
            assert needs(replace(model, lanes=lanes), options).block_rams <= 30


def test_a_picture_too_narrow_for_its_line_buffer_is_refused():
    with pytest.raises(InputError, match="4 pixels wide"):
        plan_core(random_forest(0, 8, 4, window=2))
