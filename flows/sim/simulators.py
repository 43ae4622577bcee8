"""Finding Icarus and Verilator, or fetching them from conda-forge into the user's cache.

conda-forge has no GHDL, so that one comes from PATH alone.
"""

import os
import platform
import re
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from gatewood.flows.errors import ToolError
from gatewood.flows.tools import complaint, refuse_windows, require, run_program, work_folder
from gatewood.models.errors import InputError
from gatewood.models.progress import log

PREFIX = "simulator"
"""The path that is written into a fetched simulator's files.

Icarus, make and GCC's specs all split a path at a space. This one is relative, so it has none
wherever the cache is, and the tools run in a folder that has a link of this name.
"""
NO_BUILD = 3
"""The exit status of a fetch for which conda-forge has nothing."""


class NoBuildError(ToolError):
    """conda-forge does not build a simulator for this platform."""


@dataclass(frozen=True)
class _Package:
    title: str
    program: str
    """The program's name, which is also its conda-forge package's."""
    oldest: str
    companions: tuple[str, ...]
    """What else one on PATH needs there."""
    fetched_versions: str
    fetched_command: tuple[str, ...]


PACKAGES = {
    "icarus": _Package(
        "Icarus Verilog",
        "iverilog",
        "11",
        ("vvp",),
        ">=12,<14",
        ("iverilog", "-B", f"{PREFIX}/lib/ivl"),
    ),
    # cocotb 2 needs 5.036.
    "verilator": _Package(
        "Verilator",
        "verilator",
        "5.036",
        ("make", "c++"),
        ">=5.036,<6",
        (f"{PREFIX}/bin/verilator_bin",),
    ),
}


@dataclass(frozen=True)
class Simulator:
    name: str
    home: Path | None
    """Where it was fetched to, or None for the one on PATH."""

    @property
    def language(self) -> str:
        return "vhdl" if self.name == "ghdl" else "verilog"

    @property
    def compiler(self) -> list[str]:
        """The start of a command. Left alone, a fetched one would seek its parts by full path."""
        package = PACKAGES[self.name]
        return list(package.fetched_command) if self.home else [package.program]

    def enter(self, folder: Path) -> dict[str, str]:
        """Make a work folder fit to run the simulator in, and return the variables it needs."""
        if self.home is None:
            return {"TMPDIR": "."}
        if not (folder / PREFIX).is_symlink():
            (folder / PREFIX).symlink_to(self.home)
        return {
            "TMPDIR": ".",
            "PATH": os.pathsep.join([f"{PREFIX}/bin", *os.get_exec_path()]),
            "VERILATOR_ROOT": f"{PREFIX}/share/verilator",
        }

    def run(self, command: Sequence[str], folder: Path) -> str:
        """Run one of its programs, which is expected to succeed, and return what it printed."""
        result = run_program(command, folder, variables=self.enter(folder))
        if result.returncode:
            raise ToolError(f"{command[0]} failed: {complaint(result.stdout)}")
        return result.stdout

    def version(self) -> str:
        """The first line of what it says its version is."""
        with work_folder() as folder:
            return self.run([*self.compiler, "-V"], folder).partition("\n")[0]


def find_simulator(name: str) -> Simulator | None:
    """A suitable one of `PACKAGES` on PATH, or else one that was fetched earlier."""
    package, installed = PACKAGES[name], Simulator(name, None)
    if all(map(shutil.which, [package.program, *package.companions])):
        try:
            number = re.search(r"\d+\.\d+", installed.version())
        except ToolError:
            number = None
        if number and float(number[0]) >= float(package.oldest):
            return installed
    return Simulator(name, _home(name)) if _home(name).is_dir() else None


def default_simulator(preferred: str) -> Simulator:
    """`preferred`, or the other of `PACKAGES` on a platform for which only that one can be had."""
    names = sorted(PACKAGES, key=lambda name: name != preferred)
    if platform.machine() != "x86_64":
        # conda-forge has no Icarus for Arm, and asking it again for every run would be slow.
        names.sort(key=lambda name: find_simulator(name) is None)
    try:
        return ensure_simulator(names[0])
    except NoBuildError as error:
        log.info("%s. Trying %s meanwhile.", error, PACKAGES[names[1]].title)
        return ensure_simulator(names[1])


def ensure_simulator(name: str) -> Simulator:
    """`find_simulator`, but one that is missing is fetched."""
    refuse_windows()
    if name == "ghdl":
        require(name)
        return Simulator(name, None)
    if name not in PACKAGES:
        raise InputError(f"there is no simulator {name!r}; choose {', '.join(PACKAGES)} or ghdl")
    if simulator := find_simulator(name):
        return simulator
    home = _home(name)
    home.parent.mkdir(parents=True, exist_ok=True)
    log.info("No suitable %s is on PATH, so conda-forge's goes into %s", PACKAGES[name].title, home)
    with FileLock(home.with_suffix(".lock")):
        if not home.is_dir():
            _fetch(PACKAGES[name], home)
    return Simulator(name, home)


def _home(name: str) -> Path:
    return user_cache_path("gatewood").absolute() / "simulators" / name


def _fetch(package: _Package, home: Path) -> None:
    """Install beside `home` and then rename, so that `home` is whole if it exists at all."""
    stage = home.with_suffix(".partial")
    # A fetch that was killed outright leaves its half.
    shutil.rmtree(stage, ignore_errors=True)
    stage.mkdir()
    spec = f"{package.program} {package.fetched_versions}"
    try:
        command = [sys.executable, "-P", "-m", "gatewood.flows.sim.fetch", spec, PREFIX]
        process = run_program(command, stage, on_line=partial(log.info, "%s"))
        if process.returncode == NO_BUILD:
            raise NoBuildError(
                f"conda-forge has no {package.title} for {platform.system()} on "
                f"{platform.machine()}; install Icarus Verilog (apt install iverilog, or brew "
                "install icarus-verilog), or put Verilator 5.036 or later on PATH"
            )
        if process.returncode:
            raise ToolError(
                f"could not fetch {package.title} from conda-forge; check the network and the free "
                f"disk space, or put {package.program} {package.oldest} or later on PATH"
            )
        (stage / PREFIX).rename(home)
    finally:
        shutil.rmtree(stage, ignore_errors=True)
