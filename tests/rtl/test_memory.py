"""The memory block, in MyHDL's simulator and in synthesis."""

import json
import subprocess
from dataclasses import dataclass

import numpy as np
import pytest
from myhdl import Simulation, StopSimulation, block, delay

from gatewood.flows.tools import run_yosys
from gatewood.rtl.convert import _to_verilog, _to_vhdl
from gatewood.rtl.lib.memory import WritePort, memory
from gatewood.rtl.lib.stream import flag, unsigned

CONTENT = np.random.default_rng(0).integers(0, 2**16, 256).tolist()


@dataclass
class Alone:
    writable: bool

    def elaborate(self):
        port = WritePort(flag(), unsigned(8), unsigned(16)) if self.writable else None
        return alone(flag(), unsigned(8), unsigned(16), port)


@block
def alone(clk, address, data, write):
    return memory(clk, address, data, CONTENT, write)


def test_it_starts_with_its_content_and_keeps_what_is_written():
    design, seen = Alone(writable=True).elaborate(), []
    clk, address, data, write = design.args

    def drive():
        for step in (3, 0, 0, 0), (4, 1, 3, 77), (3, 0, 3, 5), (9, 1, 9, 88), (9, 0, 0, 0):
            address.next, write.enable.next, write.address.next, write.data.next = step
            for level in False, True:
                clk.next = level
                yield delay(1)
            seen.append(int(data))
        raise StopSimulation

    Simulation(design, drive()).run(quiet=True)
    assert seen == [CONTENT[3], CONTENT[4], 77, 77, 88]


@pytest.mark.parametrize("writable", [False, True])
@pytest.mark.parametrize(("family", "block_ram"), [("ice40", "SB_RAM40_4K"), ("ecp5", "DP16KD")])
def test_it_becomes_one_block_ram(tmp_path, writable, family, block_ram):
    _to_verilog(Alone(writable), "alone", tmp_path)
    synthesis = f"synth_{family} -top alone -run :map_ffram"
    run_yosys(["read_verilog alone.v", synthesis, "tee -o size.json stat -json"], tmp_path)
    cells = json.loads((tmp_path / "size.json").read_text())["design"]["num_cells_by_type"]
    assert cells[block_ram] == 1


@pytest.mark.parametrize("writable", [False, True])
def test_its_vhdl_is_a_memory_too(tmp_path, writable, debian_program):
    _to_vhdl(Alone(writable), "alone", tmp_path)
    command = [debian_program("ghdl"), "--synth", "--std=08", "--out=none", "alone.vhd", "-e"]
    notes = subprocess.run([*command, "alone"], cwd=tmp_path, check=True, capture_output=True)
    assert (b"found RAM" if writable else b"found ROM") in notes.stderr + notes.stdout
