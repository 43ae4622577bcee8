"""Verilator as a judge of generated Verilog."""

import shutil

from gatewood.flows.sim.simulators import ensure_simulator
from gatewood.flows.tools import run_program, work_folder


def lint(source):
    """What `verilator --lint-only -Wall` finds in a Verilog file: nothing, if it is clean."""
    verilator = ensure_simulator("verilator")
    with work_folder() as folder:
        shutil.copy(source, folder)
        command = [*verilator.compiler, "--lint-only", "--quiet", "-Wall", source.name]
        result = run_program(command, folder, variables=verilator.enter(folder))
    return result.stdout if result.returncode else ""
