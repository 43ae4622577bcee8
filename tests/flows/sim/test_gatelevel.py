"""The pin-level bench on what the tools built."""

import shutil

import numpy as np
import pytest
from builds import forest_build
from random_memories import random_memory
from random_models import random_forest

from gatewood.boards.board import load_board
from gatewood.flows import simulate as simulation
from gatewood.flows.build import crowding
from gatewood.flows.build.folder import read_build
from gatewood.flows.sim.gatelevel import bitstream_verilog, write_gate_level
from gatewood.flows.simulate import MismatchError, simulate
from gatewood.flows.tools import run_tool
from gatewood.models.encoding.words import random_words
from gatewood.models.errors import InputError
from gatewood.rtl.core import CoreOptions, plan_core
from gatewood.rtl.top import plan_top


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    monkeypatch.setitem(simulation.PIN_CLOCKS, "icarus", 10_000)


def check(model, options, level, **settings):
    inputs = random_words(8, model.input_bits, np.random.default_rng(0))
    # Icarus, unlike Verilator, would show a register or a block RAM that starts unknown.
    settings |= {"simulator": "icarus", "rows": 8}
    assert simulate(model, inputs, level=level, options=options, **settings)["words"]["rows"] == 8


def top_for(model, options):
    return plan_top(plan_core(model, options), options)


@pytest.mark.parametrize(
    ("board", "level"), [("icebreaker", "bitstream"), ("ulx3s-85f", "netlist")]
)
def test_forest_passes(debian_program, board, level):
    if level == "bitstream":
        debian_program("icebox_vlog")
    build = read_build(forest_build(board))
    check(build.model, build.options, level, build=forest_build(board))


@pytest.mark.parametrize(
    ("board", "level", "block_ram"),
    [("icebreaker", "bitstream", "SB_RAM40_4K"), ("ulx3s-85f", "netlist", "DP16KD")],
)
def test_memory_passes_with_its_weights_in_block_ram(
    debian_program, tmp_path, board, level, block_ram
):
    if level == "bitstream":
        debian_program("icebox_vlog")
    memory, options = (
        random_memory(1, max_steps=3),
        CoreOptions(board=load_board(board), engine="flip"),
    )
    sources = write_gate_level(top_for(memory, options), level, tmp_path)
    assert block_ram in sources[-1].read_text()
    check(memory, options, level, sources=sources)


def test_bitstream_passes_with_many_luts_moved_after_placing(debian_program, monkeypatch):
    debian_program("icebox_vlog")
    monkeypatch.setattr(crowding, "MOST_SIGNALS", 8)
    check(random_forest(1), CoreOptions(board=load_board("icestick")), "bitstream")


def test_netlist_with_a_pll_passes():
    check(random_forest(1), CoreOptions(board=load_board("upduino"), mhz=18), "netlist")


def invert_a_lut(text):
    """Invert the first LUT of an unpacked bitstream that reads four inputs and feeds a register."""
    lines = text.splitlines()
    for tile in (index for index, line in enumerate(lines) if line.startswith(".logic_tile")):
        for row in range(tile + 1, tile + 17, 2):
            # A cell has ten bits in each of two rows: eight of its table, then two of its mode.
            table, carry, register = lines[row][36:44] + lines[row + 1][36:44], *lines[row][44:46]
            if table.count("1") % 2 and (carry, register) == ("0", "1"):
                for index in (row, row + 1):
                    inverted = lines[index][36:44].translate(str.maketrans("01", "10"))
                    lines[index] = lines[index][:36] + inverted + lines[index][44:]
                return "\n".join([*lines, ""])
    raise AssertionError("no such LUT")


def test_one_inverted_lut_in_the_bitstream_fails(debian_program, tmp_path):
    debian_program("icebox_vlog")
    build = read_build(forest_build("icebreaker"))
    shutil.copy(build.bitstream, tmp_path / "good.bin")
    run_tool("iceunpack", ["good.bin", "good.asc"], tmp_path)
    (tmp_path / "bad.asc").write_text(invert_a_lut((tmp_path / "good.asc").read_text()))
    run_tool("icepack", ["bad.asc", "bad.bin"], tmp_path)
    top = top_for(build.model, build.options)
    (tmp_path / "bad.v").write_text(bitstream_verilog(tmp_path / "bad.bin", top))
    with pytest.raises(MismatchError):
        check(build.model, build.options, "bitstream", sources=[tmp_path / "bad.v"])


def test_ecp5_bitstream_is_refused_with_the_level_that_works():
    with pytest.raises(InputError, match="--level netlist"):
        check(random_forest(1), CoreOptions(board=load_board("ulx3s-12f")), "bitstream")
