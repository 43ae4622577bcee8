"""Block RAM after synthesis, against the plain Verilog memories that it was mapped from."""

import random

from gatewood.flows.build.project import FAMILIES, NETLIST
from gatewood.flows.sim.gatelevel import netlist_verilog
from gatewood.flows.sim.primitives import primitive_models
from gatewood.flows.sim.simulators import ensure_simulator
from gatewood.flows.tools import run_yosys

ADDRESS_BITS = {1: 14, 2: 13, 4: 12, 9: 11, 18: 10, 36: 9}
STYLES = {
    "rom": "if (enable) q <= memory[a];",
    "cleared": "if (write) q <= 0; else if (enable) q <= memory[a];",
    "two_ports": "if (write) memory[b] <= d; if (enable) q <= memory[a];",
    "old_data": "if (enable) begin if (write) memory[a] <= d; q <= memory[a]; end",
    "new_data": "if (enable) begin if (write) memory[a] <= d; q <= write ? d : memory[a]; end",
    "no_change": "if (enable) begin if (write) memory[a] <= d; else q <= memory[a]; end",
}
CASES = [(width, "two_ports") for width in ADDRESS_BITS] + [(18, style) for style in STYLES]
CASES += [(36, "rom")]
OUTPUTS = sum(width for width, _ in CASES)

BENCH = f"""
module bench;
    reg clk = 0, enable = 0, write = 0;
    reg [13:0] first = 0, second = 0;
    reg [35:0] data = 0;
    wire [{OUTPUTS - 1}:0] expected, actual;
    plain plain (clk, enable, write, first, second, data, expected);
    mapped mapped (
        .clk(clk), .enable(enable), .write(write), .first(first), .second(second), .data(data),
        .out(actual)
    );
    integer wrong = 0;
    initial begin
        repeat (2000) begin
            {{enable, write}} = $random;
            data = {{$random, $random}};
            // Mostly a few words, so that what is written is also read.
            first = $random & ($random & 3 ? 14'h2103 : 14'h3fff);
            second = $random & 14'h2103;
            #1 clk = 1;
            #1 clk = 0;
            wrong = wrong + (actual !== expected);
        end
        $display("wrong %0d", wrong);
    end
endmodule
"""


def memories():
    parts, low = [], 0
    for width, style in CASES:
        bits = ADDRESS_BITS[width]
        parts.append(f"""
        if (1) begin : at_{low}
            (* ram_style="block" *) reg [{width - 1}:0] memory [0:{2**bits - 1}];
            initial $readmemh("{width}.hex", memory);
            reg [{width - 1}:0] q = 0;
            wire [{width - 1}:0] d = data;
            wire [{bits - 1}:0] a = first, b = second;
            always @(posedge clk) begin {STYLES[style]} end
            assign out[{low} +: {width}] = q;
        end""")
        low += width
    return f"""module plain(
        input clk, enable, write, input [13:0] first, second, input [35:0] data,
        output [{OUTPUTS - 1}:0] out
    ); generate {"".join(parts)} endgenerate endmodule"""


def test_ecp5_block_ram_model_behaves_as_the_memories_it_stands_for(tmp_path):
    rng = random.Random(0)
    for width, bits in ADDRESS_BITS.items():
        words = (f"{rng.getrandbits(width):x}\n" for _ in range(2**bits))
        (tmp_path / f"{width}.hex").write_text("".join(words))
    (tmp_path / "plain.v").write_text(memories())
    (tmp_path / "bench.v").write_text(BENCH)
    script = ["read_verilog plain.v", "rename plain mapped", "synth_ecp5 -top mapped -json m.json"]
    run_yosys(script, tmp_path)
    mapped = netlist_verilog(tmp_path / "m.json")
    assert mapped.count("DP16KD #(") == len(CASES)
    icarus = ensure_simulator("icarus")

    def verdict(models):
        (tmp_path / "mapped.v").write_text(models + mapped)
        icarus.run(
            ["iverilog", "-g2012", "-s", "bench", "bench.v", "plain.v", "mapped.v"], tmp_path
        )
        return icarus.run(["vvp", "a.out"], tmp_path).splitlines()[-1]

    models = primitive_models("ecp5")
    assert verdict(models) == "wrong 0"
    assert verdict(models.replace("aligned + aligned / 8", "aligned")) != "wrong 0"


def test_ice40_rom_keeps_words_that_fill_a_block_only_in_part(tmp_path):
    (tmp_path / "rom.v").write_text("""
    module gatewood_top(input clk, input [7:0] address, output reg [22:0] word);
        (* rom_style="block" *) reg [22:0] rom [0:255];
        integer i;
        initial for (i = 0; i < 256; i = i + 1) rom[i] = i * 1234567;
        always @(posedge clk) word <= rom[address];
    endmodule""")
    run_yosys(["read_verilog rom.v", *FAMILIES["ice40"].synthesis(False)], tmp_path)
    mapped = netlist_verilog(tmp_path / NETLIST)
    assert mapped.count("SB_RAM40_4K #(") == 2
    (tmp_path / "bench.v").write_text(f"""{primitive_models("ice40")}{mapped}
    module bench;
        reg clk = 0;
        integer i;
        wire [22:0] word;
        gatewood_top rom (.clk(clk), .address(i[7:0]), .word(word));
        initial for (i = 0; i < 256; i = i + 1) begin
            #1 clk = 1;
            #1 clk = 0;
            $display("%0d", word);
        end
    endmodule""")
    icarus = ensure_simulator("icarus")
    icarus.run(["iverilog", "-g2012", "-s", "bench", "bench.v"], tmp_path)
    words = icarus.run(["vvp", "a.out"], tmp_path).split()
    assert words == [str(index * 1234567 % 2**23) for index in range(256)]
