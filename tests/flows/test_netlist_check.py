"""The checks of what a build ships."""

import json

import numpy as np
import pytest
from builds import forest_build
from random_memories import random_memory
from random_networks import random_map, random_network

from gatewood.boards.board import load_board
from gatewood.flows.bitstream import build_bitstream
from gatewood.flows.build import netlist_check
from gatewood.flows.build.folder import read_build
from gatewood.flows.build.netlist_check import check_netlist, send_words
from gatewood.flows.build.project import FAMILIES, NETLIST
from gatewood.flows.build.readback import read_back
from gatewood.flows.errors import MismatchError, ToolError
from gatewood.flows.tools import run_tool
from gatewood.models.encoding.words import random_words
from gatewood.rtl.core import CoreOptions, plan_core
from gatewood.rtl.top import TOP_NAME, plan_top


def top_for(model, options):
    return plan_top(plan_core(model, options), options)


def cells_of(netlist, kind):
    cells = netlist["modules"][TOP_NAME]["cells"].values()
    return [cell for cell in cells if cell["type"] == kind]


def flip(cell, parameter, bit):
    text = cell["parameters"][parameter].replace("x", "0")
    cell["parameters"][parameter] = f"{int(text, 2) ^ 1 << bit:0{len(text)}b}"


def shipped(board):
    build = read_build(forest_build(board))
    return json.loads(build.netlist.read_bytes()), top_for(build.model, build.options)


def is_caught(netlist, folder, top, inputs):
    (folder / "faulty.json").write_text(json.dumps(netlist))
    try:
        send_words(folder / "faulty.json", top, inputs)
    except MismatchError:
        return True
    return False


@pytest.mark.parametrize("board", ["icebreaker", "ulx3s-85f"])
def test_a_build_is_checked_by_default(board):
    report = read_build(forest_build(board)).report
    coverage = report["netlist_check"]["coverage"]
    assert report["netlist_check"]["words"] > 100
    assert coverage["caught"] == coverage["visible"] > 100
    assert (report.get("read_back", 0) > 1000) == (board == "ulx3s-85f")


@pytest.mark.parametrize(
    ("board", "lut", "table"),
    [("icebreaker", "SB_LUT4", "LUT_INIT"), ("ulx3s-85f", "LUT4", "INIT")],
)
def test_one_wrong_bit_in_a_lut_is_mostly_caught(tmp_path, board, lut, table):
    """Not always: some rows of a table cannot be reached, and some LUTs drive only the LEDs."""
    netlist, top = shipped(board)
    rng = np.random.default_rng(0)
    inputs = random_words(384, top.core.model.input_bits, rng)
    assert not is_caught(netlist, tmp_path, top, inputs)
    full = [
        cell
        for cell in cells_of(netlist, lut)
        if all(isinstance(net, int) for [net] in cell["connections"].values())
    ]
    caught = 0
    for cell, bit in zip(rng.choice(full, 12), rng.integers(16, size=12).tolist(), strict=True):
        flip(cell, table, bit)
        caught += is_caught(netlist, tmp_path, top, inputs)
        flip(cell, table, bit)
    assert caught >= 4


@pytest.mark.parametrize(
    ("model", "board", "ports"),
    [
        (random_network(1, ramps=3), "icebreaker", {"SB_MAC16": "A", "SB_RAM40_4K": "RADDR"}),
        (random_map(1, classes=3), "ulx3s-12f", {"MULT18X18D": "A3", "TRELLIS_DPR16X4": "WRE"}),
        (random_memory(1, max_steps=3), "ulx3s-12f", {"DP16KD": "ADB5"}),
    ],
    ids=["network", "map", "memory"],
)
def test_every_kind_passes_but_not_with_a_line_of_a_block_stuck(tmp_path, model, board, ports):
    engine = "flip" if "DP16KD" in ports else None
    options = CoreOptions(board=load_board(board), engine=engine)
    assert build_bitstream(model, options, tmp_path)["netlist_check"]["words"] > 100
    inputs = random_words(192, model.input_bits, np.random.default_rng(0))
    for kind, port in ports.items():
        netlist = json.loads((tmp_path / NETLIST).read_bytes())
        for cell in cells_of(netlist, kind):
            cell["connections"][port][0] = "0"
        assert is_caught(netlist, tmp_path, top_for(model, options), inputs), kind


def test_a_rom_that_yosys_miscompiles_leaves_no_bitstream(tmp_path, monkeypatch):
    """Yosys 0.71 does so, and says nothing, unless the flow's script steps in."""
    plain = [f"synth_ice40 -top {TOP_NAME} -json {NETLIST}"]
    monkeypatch.setitem(FAMILIES, "ice40", FAMILIES["ice40"]._replace(synthesis=lambda *_: plain))
    options = CoreOptions(board=load_board("icestick"), engine="flip")
    with pytest.raises(MismatchError, match=r"(?s)netlist differs.*No bitstream was written"):
        build_bitstream(random_memory(1, max_steps=3), options, tmp_path)
    assert [file.name for file in tmp_path.glob("[!.]*")] == ["failure.log"]


def test_the_report_counts_only_the_words_that_were_sent(monkeypatch):
    monkeypatch.setattr(netlist_check, "ALLOWANCE", 20_000)
    netlist, top = forest_build("icebreaker") / NETLIST, shipped("icebreaker")[1]
    result = check_netlist(netlist, top)
    assert result["words"] == 64
    assert result["coverage"]["caught"] <= result["coverage"]["visible"]


def test_a_cell_with_no_model_is_never_passed(tmp_path):
    netlist, top = shipped("icebreaker")
    cells_of(netlist, "SB_DFF")[0]["type"] = "SB_DFFN"
    with pytest.raises(ToolError, match="no model of SB_DFFN"):
        is_caught(netlist, tmp_path, top, None)


def test_an_ecp5_bitstream_that_differs_from_the_routing_fails(tmp_path):
    lut, arc = "word: SLICEA.K0.INIT 0110100110010110\n", "arc: A0 H02E0501\n"
    ram = ".bram_init 3\n" + "001 002 003 004 005 006 007 008\n" * 256
    routed = f".device LFE5U-12F\n\n.tile R2C2:PLC2\n{arc}{lut}\n{ram}"
    (tmp_path / "chip.config").write_text(routed)
    run_tool("ecppack", ["--compress", "chip.config", "chip.bit"], tmp_path)

    def compare(old="", new=""):
        (tmp_path / "chip.config").write_text(routed.replace(old, new, 1))
        return read_back(tmp_path / "chip.bit", tmp_path / "chip.config")

    assert compare() == 258
    for old, new, place in [("0110", "0111", "K0.INIT"), (arc, "", "A0"), ("008", "009", "line 0")]:
        with pytest.raises(MismatchError, match=place):
            compare(old, new)


def test_a_block_ram_whose_mode_has_another_s_bits_reads_back(tmp_path):
    tile = ".tile MIB_R22C10:MIB_EBR6\nenum: EBR2.MODE DP16KD\n"
    (tmp_path / "chip.config").write_text(f".device LFE5U-85F\n\n{tile}")
    run_tool("ecppack", ["--compress", "chip.config", "chip.bit"], tmp_path)
    read_back(tmp_path / "chip.bit", tmp_path / "chip.config")
    assert "EBR2.MODE PDPW16KD" in (tmp_path / "unpacked.config").read_text()
