"""The link's size and throughput: `python benchmarks/link.py MODEL DATA [--board NAME]`."""

import json
import os
import sys
from argparse import ArgumentParser
from pathlib import Path

from gatewood.boards.board import load_board
from gatewood.boards.protocol import BYTE_BITS
from gatewood.flows.simulate import simulate
from gatewood.flows.size import SYNTHESIS, count_cells, count_luts
from gatewood.flows.tools import reached_mhz, run_tool, run_yosys, work_folder
from gatewood.models.data.read import read_table
from gatewood.models.modelfile import load_model
from gatewood.rtl.convert import write_verilog
from gatewood.rtl.core import CoreOptions, plan_core
from gatewood.rtl.link.pace import beat_bits
from gatewood.rtl.link.uart import Uart

# The tests measure the same module, and the process that converts it must find it too.
sys.path.append(str(Path(__file__).parent.parent / "tests"))
os.environ["PYTHONPATH"] = os.pathsep.join([sys.path[-1], os.environ.get("PYTHONPATH", "")])
from link_alone import LinkAlone
from random_memories import random_memory

FTDI_LATENCY = 0.016
MEMORY_CLOCK_HZ = 100_000_000
MEMORIES = [("overlap", 1024), ("parallel", 64), ("flip", 64), ("flip", 256)]


def ice40_cells(link: LinkAlone) -> int:
    """Logic cells after packing, in which a lone flip-flop takes one too."""
    with work_folder() as folder:
        source = write_verilog(link, "link", folder)
        run_yosys([f"read_verilog {source.name}", "synth_ice40 -top link -json link.json"], folder)
        arguments = "--hx8k --package ct256 --json link.json --pack-only --report report.json"
        run_tool("nextpnr-ice40", arguments.split(), folder)
        return json.loads((folder / "report.json").read_text())["utilization"]["ICESTORM_LC"][
            "used"
        ]


def ecp5_mhz(link: LinkAlone) -> float:
    """At speed 6, out of context. Paths from and to the core are not timed."""
    with work_folder() as folder:
        source = write_verilog(link, "link", folder)
        run_yosys([f"read_verilog {source.name}", f"{SYNTHESIS} -top link -json link.json"], folder)
        arguments = "--25k --speed 6 --out-of-context --json link.json --report report.json"
        run_tool("nextpnr-ecp5", [*arguments.split(), "--freq", "100"], folder)
        return reached_mhz(folder / "report.json")


def print_sizes_beside_memories() -> None:
    board = load_board("ulx3s-85f")
    for engine, units in MEMORIES:
        memory = random_memory(0, units, "dense" if engine == "overlap" else "matrix")
        core = plan_core(memory, CoreOptions(board=board, engine=engine))
        link = LinkAlone(core, Uart(MEMORY_CLOCK_HZ, board.baud))
        cells = count_cells(link)
        print(
            f"{engine} engine, {units} units, output beat of {core.output.bits} bits: "
            f"{count_luts(link)} LUT4, {cells['TRELLIS_FF']} flip-flops, {ecp5_mhz(link):.0f} MHz"
        )


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data")
    parser.add_argument("--board", default="icebreaker")
    parser.add_argument("--rows", type=int, default=4000)
    args = parser.parse_args()
    model, board = load_model(args.model), load_board(args.board)
    options = CoreOptions(board=board)
    core = plan_core(model, options)
    link = LinkAlone(core, Uart(board.clock_hz, board.baud))
    print(f"{model.input_bits} bits in, {model.output_bits} bits out")
    print(f"LUT4: {count_luts(link)}")
    print(f"iCE40 cells: {ice40_cells(link)}, of which {beat_bits(core)} hold the sample")

    inputs = model.encode(read_table(args.data))[: args.rows]
    settings = {"level": "board", "options": options, "rows": len(inputs), "clocks": 1000}
    for latency in (0, FTDI_LATENCY):
        clocks = simulate(model, inputs, usb_latency=latency, **settings)["clocks"]["rows"]
        rows_a_second = len(inputs) * board.clock_hz / clocks
        share = rows_a_second * model.input_bits / 8 / (board.baud / BYTE_BITS)
        print(
            f"replies held up to {latency * 1000:g} ms: {len(inputs)} rows in {clocks} clocks, "
            f"{rows_a_second:.0f} rows a second, payload {share:.1%} of baud/10"
        )
    print_sizes_beside_memories()


if __name__ == "__main__":
    main()
