"""One chip's way through Yosys, nextpnr and the packer, as an edalize flow in a work folder."""

import json
import re
import shlex
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from subprocess import CompletedProcess
from time import monotonic
from typing import Any, NamedTuple

from edalize.flows.edaflow import Edaflow, FlowGraph

from gatewood.boards.board import Board, Ports
from gatewood.flows.build.constraints import lpf, pcf
from gatewood.flows.build.crowding import block_spare_cells, thin_crowded_tiles
from gatewood.flows.build.output_registers import NEEDED_ABOVE_HZ, use_output_registers
from gatewood.flows.build.reuse_blanks import Blanks
from gatewood.flows.build.routing import STUCK_PASSES, RouterWatch, StuckError
from gatewood.flows.errors import ToolError
from gatewood.flows.tools import LAUNCHER, complaint, reached_mhz, require, run_program, version
from gatewood.models.progress import log
from gatewood.rtl.chip import TOP_NAME, Chip
from gatewood.rtl.convert import write_verilog
from gatewood.rtl.needs import SMALL_CHIP_LUTS

NAME = "gatewood"
NETLIST = f"{NAME}.json"
PLACEMENT = "placed.json"
TIMING = "timing.json"
# Timing is judged from the report, which a failing nextpnr would not write.
_TIMING = ["--timing-allow-fail", "--report", TIMING]
# A tile's eight flip-flops share one enable and reset, so a small chip runs out of tiles before
# it runs out of cells. Those that few flip-flops share are made of LUTs. The cells are Yosys's own.
_FEW_CONTROLS = (
    "dfflegalize -cell $_DFF_?_ 0 -cell $_DFFE_?P_ 0 -cell $_DFF_?P?_ 0 -cell $_DFFE_?P?P_ 0 "
    "-cell $_SDFF_?P?_ 0 -cell $_SDFFCE_?P?P_ 0 -cell $_DLATCH_?_ x -mince 5 -minsrst 5"
)


class Family(NamedTuple):
    synthesis: Callable[..., list[str]]
    """Yosys's commands, with or without DSP blocks, and for a `small` chip or not."""
    constraints: Callable[[Board, Ports], str]
    constraints_file: str
    placers: list[list[str]]
    """nextpnr's options for placing, which the seeds take in turn."""
    routed_file: str
    packer: str
    packer_options: list[str]
    bitstream_file: str


FAMILIES = {
    "ice40": Family(
        synthesis=lambda dsp, small=False: [
            f"synth_ice40{' -dsp' * dsp} -top {TOP_NAME} -run :map_ram",
            # Yosys 0.71 reorders a block RAM's contents with XOR, so that in a word which is only
            # partly used the unknown bits wipe out known ones. They are made 0 before that.
            "memory_libmap -lib +/ice40/brams.txt",
            "setundef -zero -params t:$__ICE40_RAM4K_",
            "synth_ice40 -run map_ram:map_ffs",
            *[_FEW_CONTROLS] * small,
            f"synth_ice40 -run map_ffs: -json {NETLIST}",
        ],
        constraints=pcf,
        constraints_file="pins.pcf",
        # By default cells are packed to 90%, and a forest then needs more wires than there are.
        placers=[["--placer-heap-beta", density] for density in ("0.75", "0.6")],
        routed_file=f"{NAME}.asc",
        packer="icepack",
        packer_options=[],
        bitstream_file=f"{NAME}.bin",
    ),
    "ecp5": Family(
        # Wide LUTs cost area.
        synthesis=lambda dsp, small=False: [
            f"synth_ecp5 -nowidelut{' -nodsp' * (not dsp)} -top {TOP_NAME} -json {NETLIST}"
        ],
        constraints=lpf,
        constraints_file="pins.lpf",
        placers=[[]],
        routed_file=f"{NAME}.config",
        packer="ecppack",
        packer_options=["--compress"],
        bitstream_file=f"{NAME}.bit",
    ),
}

# What each kind of cell takes at the least, by the start of its name in Yosys or nextpnr.
_COSTS = {
    "luts": {"SB_LUT4": 1, "ICESTORM_LC": 1}
    | {"LUT4": 1, "CCU2C": 2, "TRELLIS_DPR16X4": 6, "TRELLIS_COMB": 1},
    "flip_flops": {"SB_DFF": 1, "TRELLIS_FF": 1},
    "block_rams": {"SB_RAM40_4K": 1, "ICESTORM_RAM": 1, "DP16KD": 1},
    "dsps": {"SB_MAC16": 1, "ICESTORM_DSP": 1, "MULT18X18D": 1},
}


def _resources(cells: dict[str, int]) -> Counter[str]:
    used: Counter[str] = Counter()
    for resource, costs in _COSTS.items():
        for kind, cost in costs.items():
            used[resource] += cost * sum(n for cell, n in cells.items() if cell.startswith(kind))
    return used


class Placement(NamedTuple):
    used: Counter[str]
    mhz: float | None
    """The clock reached, or None if the design was not placed and routed."""
    complaint: str = ""
    asked_mhz: float | None = None
    """That clock's own constraint, in a design that may have several."""


class _Flow(Edaflow):
    """edalize's own Lattice flows keep options in their classes, where builds would share them."""

    def configure_flow(self, flow_options: dict[str, Any]) -> FlowGraph:
        self.commands.set_default_target(self.edam["goal"])
        return FlowGraph.fromdict(self.edam["graph"])


@dataclass(frozen=True)
class Project:
    top: Chip
    folder: Path
    native: bool = False

    @property
    def family(self) -> Family:
        return FAMILIES[self.top.board.family]

    @property
    def sources(self) -> list[str]:
        return [f"{TOP_NAME}.v"]

    @property
    def _launcher(self) -> list[str]:
        return [*LAUNCHER, "--native"] if self.native else [*LAUNCHER]

    @property
    def _chip(self) -> list[str]:
        return [f"--{self.top.board.device}", "--package", self.top.board.package]

    def versions(self) -> dict[str, str]:
        """Each tool's version. Asking also finds a missing tool before any work is done."""
        if self.native:
            require(self.family.packer)
        tools = {"yosys": "yosys", "nextpnr": f"nextpnr-{self.top.board.family}"}
        return {name: version(tool, native=self.native) for name, tool in tools.items()}

    @property
    def blanks(self) -> Blanks | None:
        """A reloadable chip is built with noise in its tables, and then filled."""
        core, family, work = getattr(self.top, "core", None), self.family, self.folder
        if not (core and core.capacity):
            return None
        sources = [work / name for name in (*self.sources, family.constraints_file)]
        return Blanks(sources, work / NETLIST, work / family.routed_file, self.top.board.family)

    @property
    def netlist(self) -> Path:
        """With the model in it, from synthesis on."""
        return self.blanks.real_netlist if self.blanks else self.folder / NETLIST

    def write_sources(self) -> None:
        reading, constraints = self._write_design()
        # Only a core that multiplies gets the option, which also changes how sums are mapped.
        core = getattr(self.top, "core", None)
        dsp = bool(core and core.details().get("dsps"))
        script = [*reading, *self.family.synthesis(dsp, self.top.board.luts < SMALL_CHIP_LUTS)]
        (self.folder / "synthesis.ys").write_text("\n".join([*script, ""]))
        (self.folder / self.family.constraints_file).write_text(constraints)

    def synthesise(self) -> Counter[str]:
        """Write the Verilog and the netlist, and return the resources that the netlist needs."""
        version("yosys", native=self.native)
        self.write_sources()
        if self.blanks:
            self.blanks.before_synthesis()
        self._make_or_fail(NETLIST, "yosys")
        if self.top.clock_hz > NEEDED_ABOVE_HZ:
            use_output_registers(self.folder / NETLIST, TOP_NAME)
        if self.blanks:
            self.blanks.after_synthesis()
        cells = json.loads((self.folder / NETLIST).read_bytes())["modules"][TOP_NAME]["cells"]
        return _resources(Counter(cell["type"] for cell in cells.values()))

    def _write_design(self) -> tuple[list[str], str]:
        """Write the sources. Gives Yosys's commands that read them, and the constraints."""
        source = write_verilog(replace(self.top, primitives=True), TOP_NAME, self.folder)
        constraints = self.family.constraints(self.top.board, self.top.ports)
        return [f"read_verilog {source.name}"], constraints

    def _timed(self, used: Counter[str]) -> Placement:
        return Placement(used, reached_mhz(self.folder / TIMING))

    def place_and_route(self, seed: int, timeout: float) -> Placement:
        """Try one seed. Raises `StalledError`, or `subprocess.TimeoutExpired` after `timeout`."""
        (self.folder / self.family.routed_file).unlink(missing_ok=True)
        deadline = monotonic() + timeout
        result = self._make(self.family.routed_file, seed, timeout)
        # The log has this table even when placement fails, which the JSON report does not.
        table = re.findall(r"^Info:\s+(\w+):\s+(\d+)/\s*\d+\s+\d+%", result.stdout, re.MULTILINE)
        used = _resources({cell: int(count) for cell, count in table})
        if self.top.board.family == "ice40" and result.returncode == 0:
            result = self._route_ice40(deadline)
        if result.returncode == 0:
            return self._timed(used)
        if table and "ERROR" in result.stdout:
            return Placement(used, None, complaint(result.stdout))
        raise ToolError(
            f"nextpnr failed: {complaint(result.stdout)}\n"
            f"Check the device, package and pins in the board file of {self.top.board.name}"
            f"{', and your own pins' * (not isinstance(self.top, Chip))}."
        )

    def _route_ice40(self, deadline: float) -> CompletedProcess:
        """The flow's nextpnr has only placed. Its settings come along in the placement."""
        thin_crowded_tiles(self.folder / PLACEMENT)
        try:
            return self._route(RouterWatch(STUCK_PASSES), deadline - monotonic())
        except StuckError as stall:
            log.info("The router is stuck: %s. Routing again, through no empty cell.", stall)
            block_spare_cells(self.folder / PLACEMENT)
            return self._route(RouterWatch(), deadline - monotonic())

    def _route(self, watch: RouterWatch, timeout: float) -> CompletedProcess:
        command = [*self._launcher, "nextpnr-ice40", *self._chip, "--no-pack"]
        command += ["--json", PLACEMENT, "--asc", self.family.routed_file, *_TIMING]
        with (self.folder / "next.log").open("a") as kept:

            def follow(line: str) -> None:
                print(line, file=kept)
                watch(line)

            return run_program(command, self.folder, timeout=timeout, on_line=follow)

    def pack(self) -> Path:
        if self.blanks:
            self.blanks.before_packing()
        self._make_or_fail(self.family.bitstream_file, self.family.packer)
        if self.blanks:
            self.blanks.after_packing()
        return self.folder / self.family.bitstream_file

    def _make_or_fail(self, target: str, tool: str) -> None:
        result = self._make(target)
        if result.returncode:
            raise ToolError(f"{tool} failed: {complaint(result.stdout)}")

    def _make(self, target: str, seed: int = 1, timeout: float | None = None) -> CompletedProcess:
        _Flow(self._description(seed), self.folder).configure()
        variables = {
            "EDALIZE_LAUNCHER": shlex.join(self._launcher).replace("$", "$$"),
            # The options of a make that called Gatewood are not meant for this one.
            "MAKEFLAGS": "",
        }
        command = [require("make"), target]
        return run_program(
            command, self.folder, timeout=timeout, variables=variables, on_line=RouterWatch()
        )

    def _description(self, seed: int) -> dict[str, Any]:
        board, family = self.top.board, self.family
        yosys = {"arch": board.family, "output_format": "json", "yosys_template": "synthesis.ys"}
        nextpnr = [*self._chip, "--seed", seed, "--freq", self.top.clock_hz / 1e6, *_TIMING]
        # Annealing is slow, but it alone finds room in a full chip for many clock enables.
        small = board.luts < SMALL_CHIP_LUTS
        placers = [family.placers[0], ["--placer", "sa"]] if small else family.placers
        nextpnr += placers[(seed - 1) % len(placers)]
        if board.family == "ecp5":
            nextpnr += ["--speed", 8 if board.device.startswith("um5g") else board.speed]
        else:
            # The default router can loop for ever on a carry cell whose two inputs are one net.
            nextpnr += ["--router", "router2", "--no-route", "--write", PLACEMENT]
        return {
            "name": NAME,
            "toplevel": TOP_NAME,
            "files": [
                {"name": self.sources[0], "file_type": "verilogSource"},
                {
                    "name": family.constraints_file,
                    "file_type": family.constraints_file[-3:].upper(),
                },
            ],
            "goal": family.bitstream_file,
            "graph": {
                "yosys": {"fdto": yosys},
                "nextpnr": {
                    "deps": ["yosys"],
                    "fdto": {"arch": board.family, "nextpnr_options": nextpnr},
                },
                family.packer: {
                    "deps": ["nextpnr"],
                    "fdto": {f"{family.packer}_options": family.packer_options},
                },
            },
        }
