"""A whole board, simulated, behind a serial port."""

from collections.abc import Callable

from gatewood.boards.protocol import DEFAULT_BAUD
from gatewood.cocotb_tests.job import EmulationJob
from gatewood.flows.errors import ToolError
from gatewood.flows.sim.bench import Bench
from gatewood.flows.sim.simulators import ensure_simulator
from gatewood.flows.simulate import wiring_of
from gatewood.flows.tools import work_folder
from gatewood.models.model import Model
from gatewood.rtl.convert import write_verilog
from gatewood.rtl.core import CoreOptions, plan_core
from gatewood.rtl.link.pace import plan_identity
from gatewood.rtl.top import TOP_NAME, plan_top


def emulate(
    model: Model,
    options: CoreOptions,
    on_ready: Callable[[str], object],
    *,
    simulator: str | None = None,
    baud: int = DEFAULT_BAUD,
) -> None:
    """Serve until interrupted. `on_ready` is given the port's name once the board listens."""
    top = plan_top(plan_core(model, options), options, baud)
    tool = ensure_simulator(simulator or "verilator")
    job = EmulationJob(wiring=wiring_of(top), gap=plan_identity(top.core, top.clock_hz, baud).gap)
    with work_folder() as folder:
        bench = Bench(tool, [write_verilog(top, TOP_NAME, folder)], TOP_NAME, folder)
        verdict = bench.run("gatewood.cocotb_tests.emulator", job, on_ready)
    raise ToolError(f"the simulated board stopped: {verdict}")
