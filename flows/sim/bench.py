"""Compiling a design and running a cocotb bench on it.

cocotb's own runner builds with absolute paths, which fail if they hold a space, and leaves its
tools running after a signal. Here every path is relative to the work folder.
"""

import hashlib
import json
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from cocotb_tools import config
from find_libpython import find_libpython
from platformdirs import user_cache_path

from gatewood.cocotb_tests.job import JOB, NEWS
from gatewood.flows.errors import MismatchError, ToolError
from gatewood.flows.sim.simulators import Simulator
from gatewood.flows.tools import run_program
from gatewood.models.files import replacing_files, staged_file

WAVE_FILE = "dump.vcd"
RESULTS_FILE = "results.xml"
TIMESCALE = "1ns/1ps"
PORTS = (
    "clk",
    "rst",
    "s_axis_*",
    "m_axis_*",
    "threshold",
    "write_*",
    "rx",
    "tx",
    "spi_*",
    "sensor_*",
    "class_*",
    "leds",
)


class Bench:
    """A design, compiled in a work folder, on which bench modules can be run."""

    def __init__(
        self,
        simulator: Simulator,
        sources: Sequence[Path],
        top: str,
        folder: Path,
        *,
        waves: bool = False,
    ) -> None:
        self.simulator, self.top, self.folder = simulator, top, folder
        names = [f"source{index}{Path(source).suffix}" for index, source in enumerate(sources)]
        for source, name in zip(sources, names, strict=True):
            shutil.copyfile(source, folder / name)
        build = {
            "icarus": self._build_icarus,
            "verilator": self._build_verilator,
            "ghdl": self._build_ghdl,
        }[simulator.name]
        self._command = build(names, waves)

    def run(self, modules: str, job: Any, on_news: Callable[[Any], object], seed: int = 0) -> None:
        """Run the tests of some modules, named with commas between, until one fails.

        `job` is a dataclass for them, or None. What they report is passed to `on_news` meanwhile.
        """

        def on_line(line: str) -> None:
            if news := line.partition(NEWS)[2]:
                on_news(json.loads(news))

        results = self.folder / RESULTS_FILE
        results.unlink(missing_ok=True)
        variables = self.simulator.enter(self.folder) | self._cocotb_variables(modules, seed)
        variables[JOB] = json.dumps(job and asdict(job))
        said = run_program(self._command, self.folder, variables=variables, on_line=on_line).stdout
        cases = ElementTree.parse(results).findall(".//testcase") if results.exists() else []
        faults = [
            (case, item) for case in cases for item in case if item.tag in ("failure", "error")
        ]
        if faults and faults[0][1].get("type") == "AssertionError":
            case, failure = faults[0]
            raise MismatchError(f"in the test `{case.get('name')}`, {failure.get('message')}")
        if faults or not cases:
            ending = "\n".join(said.strip().splitlines()[-30:])
            raise ToolError(f"the simulation stopped before the bench's end. It said:\n{ending}")

    def save_waves(self, path: Path) -> None:
        with staged_file(path) as file:
            shutil.move(self.folder / WAVE_FILE, file)

    def _cocotb_variables(self, modules: str, seed: int) -> dict[str, str]:
        libpython = find_libpython()
        if libpython is None:
            raise ToolError(
                "cocotb needs Python's shared library, which this Python lacks; "
                "install it (on Debian, libpython3-dev) or use a Python built with it"
            )
        return {
            "GPI_USERS": f"{libpython};{config.pygpi_entry_point()}",
            "PYGPI_PYTHON_BIN": sys.executable,
            "PYTHONPATH": os.pathsep.join(str(Path(path).absolute()) for path in sys.path if path),
            "TOPLEVEL_LANG": self.simulator.language,
            "COCOTB_TOPLEVEL": self.top,
            "COCOTB_TEST_MODULES": modules,
            "COCOTB_RESULTS_FILE": RESULTS_FILE,
            "COCOTB_RANDOM_SEED": str(seed),
            "COCOTB_MAX_FAILURES": "1",
            "COCOTB_LOG_LEVEL": "WARNING",
            # The benches report an undefined bit themselves, where a library would only crash.
            "COCOTB_RESOLVE_X": "zeros",
            "COCOTB_REWRITE_ASSERTION_FILES": "",
            "COCOTB_TRUST_INERTIAL_WRITES": str(int(self.simulator.name != "icarus")),
            # What the user has set for benches of their own must not weaken this one.
            "COCOTB_TEST_FILTER": "",
            "COCOTB_TESTCASE": "",
            "GATEWOOD_CORE": ".",
            "GATEWOOD_LATENCY": "",
            "GATEWOOD_INTERVAL": "",
            # The benches' assertions are their checks.
            "PYTHONOPTIMIZE": "",
            "PYTHONWARNINGS": "ignore::DeprecationWarning",
        }

    def _build_icarus(self, sources: list[str], waves: bool) -> list[str]:
        (self.folder / "options.f").write_text(f"+timescale+{TIMESCALE}\n")
        # SystemVerilog is the stricter test: there an initial value wakes no block at time 0.
        command = [*self.simulator.compiler, "-g2012", "-f", "options.f", "-s", self.top, *sources]
        if waves:
            dump = f'$dumpfile("{WAVE_FILE}"); $dumpvars(0, {self.top});'
            (self.folder / "dump.v").write_text(
                f"module dump; initial begin {dump} end endmodule\n"
            )
            command += ["-s", "dump", "dump.v"]
        self.simulator.run(command, self.folder)
        return ["vvp", "-n", "-m", config.lib_entry("vpi", "icarus"), "a.out"]

    def _build_ghdl(self, sources: list[str], waves: bool) -> list[str]:
        self.simulator.run(["ghdl", "-a", "--std=08", *sources], self.folder)
        command = ["ghdl", "--elab-run", "--std=08", self.top]
        # numeric_std would warn of every sum of the undefined data on an idle stream.
        command += ["--ieee-asserts=disable", f"--vpi={config.lib_entry('vpi', 'ghdl')}"]
        return [*command, *[f"--vcd={WAVE_FILE}"] * waves]

    def _build_verilator(self, sources: list[str], waves: bool) -> list[str]:
        folder = self.folder
        (folder / "cocotb_libs").symlink_to(config.libs_dir)
        shutil.copy(config.share_dir / "lib/verilator/verilator.cpp", folder / "main.cpp")
        # With only the ports in the bench's sight, Verilator is free to optimise the rest.
        rules = [f'public_flat_rw -module "{self.top}" -var "{port}"\n' for port in PORTS]
        (folder / "ports.vlt").write_text("".join(["`verilator_config\n", *rules]))
        command = [*self.simulator.compiler, "--cc", "--exe", "--vpi"]
        command += ["--Mdir", ".", "--prefix", "Vtop"]
        command += ["--top-module", self.top, "--timescale", TIMESCALE, "--no-timing"]
        command += ["-Wno-fatal", "-Wno-lint", "-Wno-style", *["--trace"] * waves]
        command += ["-LDFLAGS", "-Wl,-rpath,cocotb_libs -Lcocotb_libs -lcocotbvpi_verilator"]
        self.simulator.run([*command, "ports.vlt", "main.cpp", *sources], folder)

        # Verilator's own library is most of a small design's build, and is the same for all.
        identity = repr((self.simulator.version(), self.simulator.home, version("cocotb"), waves))
        key = hashlib.sha256(identity.encode()).hexdigest()[:16]
        kept = user_cache_path("gatewood") / "verilated" / key
        reused = [Path(shutil.copy(file, folder)).name for file in kept.glob("*.o")]
        # The makefile refuses a folder with a space, which matters only to absolute paths.
        make = ["make", "-f", "Vtop.mk", f"-j{os.cpu_count() or 1}", "CURDIR=.", "OPT_FAST=-O1"]
        # Each further C++ file would cost a second for its headers alone.
        make += ["VM_PARALLEL_BUILDS=0"]
        self.simulator.run([*make, *(f"--old-file={name}" for name in reused)], folder)
        with replacing_files(kept) as stage:
            for file in folder.glob("verilated*.o"):
                if file.name not in reused:
                    shutil.copy(file, stage)
        return ["./Vtop", *["--trace"] * waves]
