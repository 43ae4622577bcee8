"""The manual's own design: the windowing block and a signal core, as `gatewood rtl` writes them."""

import re
import subprocess
from pathlib import Path

import numpy as np
from random_signals import random_windows
from sensor_models import options_for, signal_model

from gatewood.flows.sim.simulators import ensure_simulator
from gatewood.models.encoding.words import from_fields, to_ints
from gatewood.rtl.core import CoreOptions
from gatewood.rtl.export import write_rtl
from gatewood.rtl.sensors.feed import plan_feed

MANUAL = Path(__file__).parents[3] / "docs/own-design.md"
BENCH = """
module bench;
  reg clk = 0;
  reg [39:0] samples [0:299];
  integer clock = 0;
  wire [7:0] answer;
  wire new_answer, lost;
  listener dut (clk, clock < 3, samples[clock / 4 - 1], clock % 4 == 0 && clock <= 1200,
                answer, new_answer, lost);
  initial $readmemh("samples.hex", samples);
  always #5 clk = !clk;
  always @(posedge clk) begin
    clock <= clock + 1;
    if (clock > 3 && (new_answer || lost)) $display("answer %0d lost %0d", answer, lost);
    if (clock == 1400) $finish;
  end
endmodule
"""


def test_an_endless_stream_gives_the_model_s_answer_at_every_hop(tmp_path):
    model = signal_model(hop=5)
    manifest = write_rtl(model, tmp_path, CoreOptions(engine="logic"))
    readings = random_windows(model.source.words, 30, 10, np.random.default_rng(0)).reshape(-1, 3)
    samples = to_ints(from_fields(readings, [13] * 3))
    (tmp_path / "samples.hex").write_text("".join(f"{sample:x}\n" for sample in samples))
    listener = re.search(r"module listener.*?endmodule", MANUAL.read_text(), re.S)[0]
    (tmp_path / "bench.v").write_text(listener + BENCH)
    icarus = ensure_simulator("icarus")
    icarus.run([*icarus.compiler, "-s", "bench", *manifest["sources"], "bench.v"], tmp_path)
    said = re.findall(r"answer (\w+) lost (\w+)", icarus.run(["vvp", "a.out"], tmp_path))
    expected = to_ints(model.evaluate(plan_feed(model, options_for().sensor).inputs(readings)))
    assert len(set(expected)) > 1 and said == [(str(answer), "0") for answer in expected]


def test_the_block_comes_as_vhdl_too(tmp_path, debian_program):
    manifest = write_rtl(signal_model(), tmp_path, CoreOptions(engine="logic"), lang="vhdl")
    command = [debian_program("ghdl"), "--synth", "--std=08", manifest["sources"][1], "-e"]
    subprocess.run(
        [*command, manifest["windows"]["top"]], cwd=tmp_path, check=True, capture_output=True
    )
