"""A whole board, simulated, behind a serial port."""

from collections.abc import Callable

from gatewood.cocotb_tests.job import EmulationJob
from gatewood.flows.errors import ToolError
from gatewood.flows.sim.bench import Bench
from gatewood.flows.sim.simulators import default_simulator, ensure_simulator
from gatewood.flows.simulate import wiring_of
from gatewood.flows.tools import work_folder
from gatewood.models.model import Fitted, Model, as_model
from gatewood.rtl.convert import write_verilog
from gatewood.rtl.core import CoreOptions, plan_core
from gatewood.rtl.link.pace import plan_pace
from gatewood.rtl.top import TOP_NAME, plan_top


def emulate(
    model: Model | Fitted,
    options: CoreOptions,
    on_ready: Callable[[str], object],
    *,
    simulator: str | None = None,
    baud: int | None = None,
) -> None:
    """Serve until interrupted. `on_ready` is given the port's name once the board listens.

    For a board on SPI it is then given a second, on which each byte is one transfer.
    """
    top = plan_top(plan_core(as_model(model), options), options, baud)
    tool = ensure_simulator(simulator) if simulator else default_simulator("verilator")
    job = EmulationJob(wiring=wiring_of(top), gap=plan_pace(top.core, top.transport).gap)
    with work_folder() as folder:
        bench = Bench(tool, [write_verilog(top, TOP_NAME, folder)], TOP_NAME, folder)
        bench.run("gatewood.cocotb_tests.emulator", job, on_ready)
    raise ToolError("the simulated board stopped")
