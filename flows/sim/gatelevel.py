"""A chip as the tools built it, turned back into Verilog that a bench can run."""

import json
import re
import shutil
from pathlib import Path

from gatewood.boards.board import Board, port_pins
from gatewood.flows.bitstream import implement
from gatewood.flows.build.folder import read_build
from gatewood.flows.build.project import NETLIST, Project
from gatewood.flows.errors import ToolError
from gatewood.flows.sim.cells import expose_oscillator
from gatewood.flows.sim.ice40_dsp import dsp_instances
from gatewood.flows.sim.primitives import primitive_models
from gatewood.flows.tools import require, run_program, run_tool, run_yosys, work_folder
from gatewood.models.errors import InputError
from gatewood.rtl.chip import TOP_NAME, Chip


def write_gate_level(top: Chip, level: str, folder: Path, build: Path | None = None) -> list[Path]:
    """Write the sources of `TOP_NAME` at the level `netlist` or `bitstream`.

    They come from the files in the folder `build`, or else from a new build of `top`. The ports
    are the top's, and `clk` is to be driven at `top.clock_hz`.
    """
    built = read_build(build) if build else None
    with work_folder() as work:
        project = Project(top, work)
        if level == "netlist":
            if built:
                shutil.copyfile(built.netlist, work / NETLIST)
            else:
                project.synthesise()
                project.netlist.replace(work / NETLIST)
            verilog = netlist_verilog(work / NETLIST)
        else:
            _check_readable(top.board)
            if not built:
                implement(project)
            bitstream = built.bitstream if built else work / project.family.bitstream_file
            verilog = bitstream_verilog(bitstream, top)
    sources = {"primitives.v": primitive_models(top.board.family), f"{TOP_NAME}.v": verilog}
    for name, text in sources.items():
        (folder / name).write_text(text)
    return [folder / name for name in sources]


def netlist_verilog(netlist: Path) -> str:
    """The top module of a JSON netlist that lies in a work folder."""
    design = json.loads(netlist.read_bytes())
    for module in design["modules"].values():
        expose_oscillator(module)
    netlist.with_name("clocked.json").write_text(json.dumps(design))
    commands = [
        "read_json clocked.json",
        # A simulator wakes every reader of a wide wire when one of its bits changes.
        "splitnets",
        "opt_clean -purge",
        # An input that synthesis left open to choice reads as 0 on the chip, never as unknown.
        "setundef -zero -params",
        "write_verilog -noattr gates.v",
    ]
    run_yosys(commands, netlist.parent)
    return (netlist.parent / "gates.v").read_text()


def _check_readable(board: Board) -> str:
    """The program that reads the board's bitstreams."""
    if board.family != "ice40":
        raise InputError(
            f"only an iCE40 bitstream can be simulated, and {board.name} has an ECP5; "
            "use --level netlist"
        )
    if board.internal_oscillator:
        raise InputError("icebox_vlog leaves out the internal oscillator; use --level netlist")
    return require("icebox_vlog")


def bitstream_verilog(bitstream: Path, top: Chip) -> str:
    """The circuit that an iCE40 bitstream configures, with a port for each of the top's pins."""
    reader = _check_readable(top.board)
    with work_folder() as work:
        shutil.copyfile(bitstream, work / "chip.bin")
        # icebox_vlog skips a line that has an option, such as a pull-up.
        pins = [f"set_io {bit} {pin}\n" for bit, pin in port_pins(top.ports).items()]
        (work / "pins.pcf").write_text("".join(pins))
        run_tool("iceunpack", ["chip.bin", "chip.asc"], work)
        options = ["-c", "-n", TOP_NAME, "-d", top.board.package, "-p", "pins.pcf"]
        result = run_program([reader, *options, "chip.asc"], work)
        unpacked = (work / "chip.asc").read_text()
    if result.returncode:
        # Debian 12's stops at the PLL of an UP5K whose clock is not on the PLL's pad.
        said = result.stdout.strip().rpartition("\n")[2]
        raise ToolError(f"icebox_vlog cannot read this bitstream ({said}); use --level netlist")
    circuit, _, _ = result.stdout.rpartition("endmodule")
    return _declare_ports_once(f"{circuit}{dsp_instances(circuit, unpacked)}endmodule\n")


def _declare_ports_once(verilog: str) -> str:
    """icebox_vlog declares each port in the header and again below, which only some tools allow.

    Below a header that lists names alone, the same declarations are standard Verilog.
    """
    header = re.search(rf"module {TOP_NAME} \((.*)\);", verilog)
    assert header
    ports = header[1].split(", ")
    # An escaped name ends only at a space.
    names = " , ".join(port.split()[-1] for port in ports)
    declarations = "".join(f"\n{port};" for port in ports)
    return verilog.replace(header[0], f"module {TOP_NAME} ({names} );{declarations}")
