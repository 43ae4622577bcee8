"""The netlist's simulator against Icarus, on memories of every shape that synthesis can map."""

import json

import numpy as np
import pytest

from gatewood.flows.build.output_registers import use_output_registers
from gatewood.flows.build.project import FAMILIES, NETLIST
from gatewood.flows.sim.cells import read_netlist
from gatewood.flows.sim.circuit import Simulation
from gatewood.flows.sim.events import ALL
from gatewood.flows.sim.simulators import ensure_simulator
from gatewood.flows.tools import run_yosys

CLOCKS = 1500
TWO_PORTS = "if (write) memory[b] <= d; if (enable) q <= memory[a];"
STYLES = [
    "if (write && enable) q <= 0; else if (enable) q <= memory[a];",
    "if (enable) begin if (write) memory[a] <= d; q <= memory[a]; end",
    "if (enable) begin if (write) memory[a] <= d; q <= write ? d : memory[a]; end",
    "if (enable) begin if (write) memory[a] <= d; else q <= memory[a]; end",
    "early <= memory[a]; q <= early;",
]
MEMORIES = {
    "ice40": [("block", 16 >> mode, 8 + mode, TWO_PORTS) for mode in range(4)],
    "ecp5": [("block", *shape, TWO_PORTS) for shape in [(4, 12), (9, 11), (36, 9)]]
    + [("block", 18, 10, style) for style in STYLES]
    + [("distributed", 4, 4, TWO_PORTS)],
}


def design(memories):
    """`rx` feeds a shift register that drives every memory, and `tx` is the parity of them all."""
    parts = [
        f"""if (1) begin : part_{index}
            (* ram_style="{kind}" *) reg [{width - 1}:0] memory [0:{2**bits - 1}];
            initial $readmemh("{index}.hex", memory);
            reg [{width - 1}:0] q = 0, early = 0;
            wire [{width - 1}:0] d = noise >> {index};
            // Mostly a few words, so that what is written is also read.
            wire [{bits - 1}:0] a = noise[47:36] & (noise[5] ? 12'h503 : 12'hfff);
            wire [{bits - 1}:0] b = noise[63:52] & 12'h503;
            always @(posedge clk) begin {style} end
            assign parities[{index}] = ^q;
        end"""
        for index, (kind, width, bits, style) in enumerate(memories)
    ]
    return f"""module gatewood_top(input clk, rx, output tx);
        reg [63:0] noise = 0;
        always @(posedge clk) noise <= {{noise, rx}};
        wire enable = noise[9] | noise[19], write = noise[30];
        wire [{len(memories) - 1}:0] parities;
        assign tx = ^parities;
        generate {" ".join(parts)} endgenerate
    endmodule"""


BENCH = f"""module bench;
    reg clk = 0, line [0:{CLOCKS - 1}];
    integer i;
    gatewood_top top (clk, line[i], tx);
    initial begin
        $readmemb("line.txt", line);
        for (i = 0; i < {CLOCKS}; i = i + 1) begin #1 $write(tx); clk = 1; #1 clk = 0; end
    end
endmodule"""


@pytest.mark.parametrize(("family", "ram"), [("ice40", "SB_RAM40_4K"), ("ecp5", "DP16KD")])
def test_each_copy_behaves_as_the_verilog_does(tmp_path, family, ram):
    rng, memories = np.random.default_rng(0), MEMORIES[family]
    for index, (_, width, bits, _) in enumerate(memories):
        np.savetxt(tmp_path / f"{index}.hex", rng.integers(2**width, size=2**bits), "%x")
    (tmp_path / "top.v").write_text(design(memories))
    (tmp_path / "bench.v").write_text(BENCH)
    run_yosys(["read_verilog top.v", *FAMILIES[family].synthesis(False)], tmp_path)
    use_output_registers(tmp_path / NETLIST, "gatewood_top")
    cells = json.loads((tmp_path / NETLIST).read_bytes())["modules"]["gatewood_top"]["cells"]
    kinds = [cell["type"] for cell in cells.values()]
    assert kinds.count(ram) + kinds.count("TRELLIS_DPR16X4") == len(memories)
    modes = [cell["parameters"].get("REGMODE_A") for cell in cells.values()]
    assert modes.count("OUTREG") == (family == "ecp5")

    circuit, ports = read_netlist(tmp_path / NETLIST, "gatewood_top")
    line = rng.integers(ALL, size=CLOCKS, dtype=np.uint64)
    heard = Simulation(circuit, ports["rx"], ports["tx"]).run(line[:, None], 1).ravel()
    icarus = ensure_simulator("icarus")
    icarus.run(["iverilog", "-g2012", "-s", "bench", "bench.v", "top.v"], tmp_path)
    for copy in 0, 63:
        np.savetxt(tmp_path / "line.txt", line >> copy & 1, "%d")
        expected = icarus.run(["vvp", "a.out"], tmp_path).split()[-1]
        assert "".join(map(str, heard >> copy & 1)) == expected
        assert CLOCKS / 3 < expected.count("1") < 2 * CLOCKS / 3
