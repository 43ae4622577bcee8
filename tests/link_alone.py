"""The link as a module of its own, so that its size can be measured."""

from dataclasses import dataclass

from myhdl import block

from gatewood.rtl.core import Core
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag
from gatewood.rtl.link.link import link
from gatewood.rtl.link.uart import Uart


@dataclass(frozen=True)
class LinkAlone:
    core: Core
    clock_hz: int
    baud: int
    counts_block_ram_apart = False

    def elaborate(self) -> Logic:
        streams = Stream(self.core.input.bits), Stream(self.core.output.bits)
        return _alone(flag(), flag(), flag(True), flag(True), flag(), *streams, self)


@block
def _alone(
    clk: Wire,
    rst: Wire,
    rx: Wire,
    tx: Wire,
    core_rst: Wire,
    to_core: Stream,
    from_core: Stream,
    plan: LinkAlone,
) -> Logic:
    pins, uart = {"rx": rx, "tx": tx}, Uart(plan.clock_hz, plan.baud)
    return link(clk, rst, pins, core_rst, to_core, from_core, plan.core, uart)
