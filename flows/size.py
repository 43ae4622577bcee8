"""The size and speed of a core, measured one way for every board."""

import json

from gatewood.boards.board import Board
from gatewood.flows.build.output_registers import use_output_registers
from gatewood.flows.tools import reached_mhz, run_tool, run_yosys, version, work_folder
from gatewood.rtl.convert import write_verilog
from gatewood.rtl.core import Core
from gatewood.rtl.needs import room
from gatewood.rtl.registered import Registered

SYNTHESIS = "synth_ecp5 -nowidelut -nodsp"

CELLS_PER_LUT = 1.15
"""A core's registers take some cells of their own, above all on iCE40."""
NARROW_INPUT_BITS, SPARE_CELLS_PER_BIT = 400, 0.75
"""Each bit is wired to gates all over the chip. Wider inputs route only if cells are left empty."""
LARGEST_DEFAULT = 4000
"""Past this it is the tools' time that limits, and not the chip."""


def synthesis(core: Core) -> str:
    return f"{SYNTHESIS}{'' if core.counts_block_ram_apart else ' -nobram'} -top core"


def count_luts(core: Core) -> int:
    """LUT4 + 2 x CCU2C of the whole core, and beside block RAM 6 x TRELLIS_DPR16X4 too."""
    cells = count_cells(core)
    in_memory = 6 * cells.get("TRELLIS_DPR16X4", 0) * core.counts_block_ram_apart
    return cells.get("LUT4", 0) + 2 * cells.get("CCU2C", 0) + in_memory


def count_cells(core: Core) -> dict[str, int]:
    """By type. A block RAM is a `DP16KD`."""
    with work_folder() as folder:
        source = write_verilog(core, "core", folder)
        commands = [
            f"read_verilog {source.name}",
            # ABC's proof of its own result changes no count.
            "scratchpad -set abc9.verify 0",
            # The last stage only renames and checks, slowly.
            f"{synthesis(core)} -run :check",
            "tee -o size.json stat -json -top core",
        ]
        run_yosys(commands, folder)
        return json.loads((folder / "size.json").read_text())["design"]["num_cells_by_type"]


def measure_clock(core: Core, seed: int = 1) -> float:
    """MHz on an ECP5-85F of speed 6, out of context, with a register on every port."""
    version("nextpnr-ecp5")
    with work_folder() as folder:
        source = write_verilog(Registered(core), "core", folder)
        run_yosys([f"read_verilog {source.name}", f"{synthesis(core)} -json core.json"], folder)
        use_output_registers(folder / "core.json", "core")
        arguments = (
            f"--85k --package CABGA381 --speed 6 --out-of-context --json core.json --seed {seed:d} "
            "--freq 300 --timing-allow-fail --report timing.json"
        )
        run_tool("nextpnr-ecp5", arguments.split(), folder)
        return reached_mhz(folder / "timing.json")


def core_budget(board: Board, input_bits: int, most: int | None = None) -> int:
    """The largest `count_luts` of a core that fits beside its input register, up to `most`."""
    spare = SPARE_CELLS_PER_BIT * max(0, input_bits - NARROW_INPUT_BITS)
    cells = room(board) - input_bits - spare
    return max(0, min(int(cells / CELLS_PER_LUT), most or LARGEST_DEFAULT))
