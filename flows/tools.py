"""Finding and running Yosys, nextpnr and the packers."""

import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT, CompletedProcess, Popen, TimeoutExpired
from tempfile import TemporaryDirectory, gettempdir
from threading import TIMEOUT_MAX, Timer
from time import monotonic
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from gatewood.flows.errors import ToolError
from gatewood.models.files import needing_room
from gatewood.models.progress import log

LAUNCHER = (sys.executable, "-P", "-m", "gatewood.flows.launcher")
INSTALL = {
    "make": "install GNU make, with which edalize runs the tools",
    "openFPGALoader": "install it to flash a board (Debian: apt install openfpgaloader)",
    "icebox_vlog": "install it to simulate a bitstream (Debian: apt install fpga-icestorm)",
    "ghdl": "install it to simulate VHDL (Debian: apt install ghdl)",
}
"""The programs that Gatewood does not install."""


@contextmanager
def work_folder() -> Iterator[Path]:
    """A folder for one run. YoWASP cannot see it by its full path, so tools get relative ones."""
    remedy = f"make room in {gettempdir()}, or set TMPDIR to another folder"
    with needing_room(remedy), TemporaryDirectory(prefix="gatewood-") as name:
        yield Path(name)


def refuse_windows() -> None:
    """Of all the tools, only YoWASP's run on Windows. Training needs no other."""
    if sys.platform == "win32":
        raise ToolError(
            "Gatewood trains and predicts on Windows, but simulates, builds and flashes only on "
            "Linux and macOS; install it under WSL (`wsl --install`) and run this there"
        )


def require(program: str) -> str:
    """The path of a program in `INSTALL`, or of a native Yosys, nextpnr or packer."""
    refuse_windows()
    path = shutil.which(program)
    if path is None:
        remedy = INSTALL.get(program, "install it, or leave out --native")
        raise ToolError(f"{program} is not on PATH; {remedy}")
    return str(Path(path).absolute())


@contextmanager
def _started(command: Sequence[str], **options: Any) -> Iterator[tuple[Popen, Callable[[], None]]]:
    """A running command, and a function that ends it with all that it has started.

    They share a process group with a guard, which kills the group when its input gives a line or
    closes. The system closes it when Gatewood ends, even by SIGKILL.
    """
    if sys.platform == "win32" and tuple(command[: len(LAUNCHER)]) == LAUNCHER:
        with Popen(command, **options) as process, ExitStack() as ending:
            ending.callback(process.kill)
            yield process, process.kill
        return
    refuse_windows()
    script = "read -r _; kill -s KILL 0"
    with Popen(["/bin/sh", "-c", script], stdin=PIPE, bufsize=0, process_group=0) as guard:

        def end() -> None:
            assert guard.stdin
            with suppress(BrokenPipeError):
                guard.stdin.write(b"\n")

        with Popen(command, process_group=guard.pid, **options) as process, ExitStack() as ending:
            ending.callback(end)
            yield process, end


def run_program(
    command: Sequence[str],
    folder: Path,
    *,
    timeout: float | None = None,
    variables: Mapping[str, str] | None = None,
    on_line: Callable[[str], object] = len,
) -> CompletedProcess[str]:
    """Run a command in a work folder. No process of it outlives this call, or Gatewood.

    `on_line` is given each line of its output, and may end it by raising.
    """
    # What a killed tool leaves in TMPDIR then goes with the work folder.
    environment = {**os.environ, "TMPDIR": str(folder), **(variables or {})}
    streams = {"stdin": DEVNULL, "stdout": PIPE, "stderr": STDOUT, "errors": "replace"}
    lines, start = [], monotonic()
    with _started(command, cwd=folder, env=environment, **streams) as (process, end):
        alarm = Timer(TIMEOUT_MAX if timeout is None else min(timeout, TIMEOUT_MAX), end)
        alarm.daemon = True
        alarm.start()
        try:
            for line in process.stdout or ():
                lines.append(line)
                on_line(line.rstrip("\n"))
            process.wait()
        finally:
            alarm.cancel()
    if timeout is not None and process.returncode and monotonic() - start >= timeout:
        raise TimeoutExpired(command, timeout)
    return CompletedProcess(command, process.returncode, "".join(lines))


def complaint(output: str) -> str:
    """The lines of a failed tool's output that say why."""
    lines = output.strip().splitlines()
    return "\n".join([line for line in lines if "ERROR" in line][:5] or lines[-5:])


def _command(tool: str, native: bool) -> list[str]:
    return [require(tool)] if native else [*LAUNCHER, tool]


@cache
def version(tool: str, *, native: bool = False) -> str:
    """What Yosys or a nextpnr says its version is. A YoWASP tool is ready to run afterwards."""
    command = _command(tool, native)
    # YoWASP compiles a tool on first use, and rewrites a file that a second process may be running.
    lock = FileLock(user_cache_path("gatewood", ensure_exists=True) / f"{tool}.lock")
    notice = Timer(5, log.info, ["Starting %s. Its first use takes up to a minute.", tool])
    notice.start()
    try:
        with lock, work_folder() as folder:
            result = run_program([*command, "--version"], folder)
    finally:
        notice.cancel()
    if result.returncode:
        raise ToolError(f"{tool} does not start; reinstall it. It said: {complaint(result.stdout)}")
    number = re.search(r"(?:Yosys|Version) (?:nextpnr-)?([^\s)]+)", result.stdout)
    return number[1] if number else result.stdout.strip()


def run_tool(tool: str, arguments: Sequence[str], folder: Path, *, native: bool = False) -> None:
    """Run a tool that is expected to succeed."""
    result = run_program([*_command(tool, native), *arguments], folder)
    if result.returncode:
        raise ToolError(f"{tool} failed: {complaint(result.stdout)}")


def run_yosys(commands: Sequence[str], folder: Path) -> None:
    version("yosys")
    run_tool("yosys", ["-q", "-p", "; ".join(commands)], folder)


def reached_mhz(report: Path) -> float:
    """The slowest clock in a report from nextpnr."""
    return min(clock["achieved"] for clock in json.loads(report.read_bytes())["fmax"].values())
