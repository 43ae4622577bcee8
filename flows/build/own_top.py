"""The user's own top level and pins, round a core."""

import json
import re
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gatewood.boards.board import Board, Ports, check_unshared
from gatewood.flows.build.project import FAMILIES, TIMING, Placement, Project
from gatewood.flows.tools import run_tool
from gatewood.models.errors import InputError
from gatewood.models.progress import warn
from gatewood.rtl.chip import TOP_NAME
from gatewood.rtl.convert import write_verilog
from gatewood.rtl.core import Core, CoreOptions
from gatewood.rtl.export import TOP
from gatewood.rtl.sensors.windows import windows_of

SOURCES = "sources"
"""The folder that holds the user's files, in the work folder and in the build's."""
VERILOG = (".v", ".sv")


@dataclass(frozen=True, kw_only=True)
class OwnTop:
    core: Core
    board: Board
    clock_hz: int
    """That of any clock for which the tools can derive none."""
    files: tuple[Path, ...]
    pins: Path | None
    baud = pll = None


def check_own_top(
    options: CoreOptions, baud: int | None, files: Sequence[str | Path], pins: str | Path | None
) -> None:
    """All that can be refused before there is a model."""
    if options.board is None:
        raise InputError("this needs a board; name one from `gatewood boards` with --board")
    added = {
        "--sensor": options.sensor,
        "--link": options.link not in (None, "none"),
        "--baud": baud,
    }
    for option, given in added.items():
        if given:
            raise InputError(f"with --top, Gatewood adds only the core; leave out {option}")
    for file in map(Path, [*files, *filter(None, [pins])]):
        if not file.is_file():
            raise InputError(f"there is no file {file}")
    if not any(Path(file).suffix in VERILOG for file in files):
        raise InputError("--top takes Verilog, in a file that ends in .v or .sv")
    for name, count in Counter(Path(file).name for file in files).items():
        if count > 1 or re.search(r'["\\*?\[\n]', name):
            raise InputError(f"each --top needs a plain name of its own, and {name!r} is not one")
    suffix = Path(FAMILIES[options.board.family].constraints_file).suffix
    if pins and Path(pins).suffix.lower() != suffix:
        raise InputError(f"the pins of {options.board.name} are given in a {suffix} file")


def plan_own_top(
    core: Core, options: CoreOptions, files: Sequence[str | Path], pins: str | Path | None
) -> OwnTop:
    """With no `pins`, a constraint file of the first file's name is taken, if there is one."""
    board, paths = options.board, tuple(map(Path, files))
    assert board
    beside = paths[0].with_suffix(Path(FAMILIES[board.family].constraints_file).suffix)
    return OwnTop(
        core=core,
        board=board,
        clock_hz=round(options.mhz * 1e6) if options.mhz else board.clock_hz,
        files=paths,
        pins=Path(pins) if pins else beside if beside.is_file() else None,
    )


class OwnProject(Project):
    top: Any

    @property
    def sources(self) -> list[str]:
        return [f"{name}.v" for name in self._generated] + self._own

    @property
    def _generated(self) -> dict[str, Any]:
        cutting = windows_of(self.top.core)
        return {TOP: self.top.core} | ({f"{TOP}_windows": cutting} if cutting else {})

    @property
    def _own(self) -> list[str]:
        return [f"{SOURCES}/{file.name}" for file in self.top.files]

    def synthesise(self) -> Counter[str]:
        needed = super().synthesise()
        log = (self.folder / "yosys.log").read_text(errors="replace")
        for line in dict.fromkeys(
            re.findall(r"Warning: (Resizing cell port.*|.* has no driver.*)", log)
        ):
            warn(f"Yosys warns: {line}")
        if not needed["flip_flops"]:
            raise InputError("synthesis left nothing of the core; wire its answer to some pins")
        return needed

    def _write_design(self) -> tuple[list[str], str]:
        (self.folder / SOURCES).mkdir()
        for file, name in zip(self.top.files, self._own, strict=True):
            shutil.copyfile(file, self.folder / name)
        reading = [f'read_verilog -sv "{name}"' for name in self._own if name.endswith(VERILOG)]
        (self.folder / "own.ys").write_text("\n".join([*reading, "proc", "write_json own.json"]))
        run_tool("yosys", ["-q", "own.ys"], self.folder, native=self.native)
        modules = json.loads((self.folder / "own.json").read_bytes())["modules"]
        name = _top_module(modules)
        for module, design in self._generated.items():
            reading.append(f"read_verilog {write_verilog(design, module, self.folder).name}")
        renaming = [f"rename {name} {TOP_NAME}"] * (name != TOP_NAME)
        return [*reading, *renaming], self._constraints(modules[name]["ports"])

    def _constraints(self, ports: dict[str, Any]) -> str:
        board = self.top.board
        if self.top.pins:
            text = self.top.pins.read_text(encoding="utf-8-sig", errors="replace")
        else:
            text = self.family.constraints(board, _pins_by_name(ports, board))
        text += _clock_constraint(text, board)
        for pin in board.high_pins:
            if not re.search(rf'\s"?{pin}\b', text):
                warn(f"{board.name} needs pin {pin} held high, and this top level leaves it out.")
        return text

    def _timed(self, used: Counter[str]) -> Placement:
        """By the clock that has least to spare. Only the placer's log has every constraint."""
        log = (self.folder / "next.log").read_text(errors="replace")
        stated = dict(re.findall(r"for clock +'(.*)': .* at ([\d.]+) MHz", log)[::-1])
        routed = json.loads((self.folder / TIMING).read_bytes())["fmax"]
        clocks = [(each["achieved"], float(stated[net])) for net, each in routed.items()]
        reached, asked = min(clocks, key=lambda clock: clock[0] / clock[1])
        return Placement(used, reached, asked_mhz=asked)


def _top_module(modules: dict[str, Any]) -> str:
    uses = {
        name: {cell["type"] for cell in each["cells"].values()} for name, each in modules.items()
    }
    if TOP in modules:
        raise InputError(f"Gatewood writes {TOP} anew for the build; leave its file out of --top")
    holders = {TOP}
    while more := {name for name, used in uses.items() if used & holders} - holders:
        holders |= more
    tops = sorted(holders.difference([TOP], *uses.values()))
    if len(tops) != 1 or not re.fullmatch(r"\w+", tops[0]):
        found = f"each of {', '.join(tops)} does" if tops else "none does"
        raise InputError(f"one top module in --top must hold an instance of {TOP}, and {found}")
    return tops[0]


def _pins_by_name(ports: dict[str, Any], board: Board) -> Ports:
    """A port may have the name of one of the board's, of a header, or of a header's pin."""
    offered = board.ports()
    for header, labels in board.headers.items():
        offered[header.lower()] = tuple(labels.values())
        offered |= {f"{header}_{label}".lower(): (pin,) for label, pin in labels.items()}
    chosen = {}
    for name, port in ports.items():
        pins, width = offered.get(name.lower(), ()), len(port["bits"])
        if len(pins) < width or port.get("offset"):
            buses = [*board.ports(), *map(str.lower, board.headers)]
            known = ", ".join(
                f"{bus}[{len(offered[bus]) - 1}:0]".replace("[0:0]", "") for bus in buses
            )
            raise InputError(
                f"{board.name} has no pins for the port {name} of {width} bit{'s' * (width > 1)}; "
                f"give them with --pins, or use the ports {known}"
            )
        chosen[name] = pins[:width]
    check_unshared(chosen)
    return chosen


def _clock_constraint(text: str, board: Board) -> str:
    """Without its input's frequency, nextpnr would derive none for a PLL's output."""
    mhz, pin = board.clock_hz / 1e6, board.clock_pin
    text = re.sub(r"#.*", "", text)
    if not pin or re.search(r"set_frequency|FREQUENCY", text):
        return ""
    if found := re.search(rf"set_io.*\s(\S+)\s+{pin}\s*$", text, re.MULTILINE):
        return f"\nset_frequency {found[1]} {mhz}\n"
    found = re.search(rf'LOCATE\s+COMP\s+(\S+)\s+SITE\s+"?{pin}\b', text)
    return f"\nFREQUENCY PORT {found[1]} {mhz} MHZ;\n" if found else ""
