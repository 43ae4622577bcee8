"""The link as a module of its own, so that its size can be measured."""

from dataclasses import dataclass

from myhdl import block

from gatewood.rtl.core import Core
from gatewood.rtl.lib.memory import WritePort
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag
from gatewood.rtl.link.link import link
from gatewood.rtl.link.transport import Transport

SPI_PINS = ("spi_cs_n", "spi_sck", "spi_mosi", "spi_miso", "spi_ready")


@dataclass(frozen=True)
class LinkAlone:
    core: Core
    transport: Transport
    counts_block_ram_apart = True

    def elaborate(self) -> Logic:
        streams = Stream(self.core.input.bits), Stream(self.core.output.bits)
        names = ("rx", "tx") if self.transport.pin_group == "uart" else SPI_PINS
        pins = {name: flag() for name in names}
        return _alone(self, pins, flag(), flag(), flag(), *streams, **pins, **self.core.controls())


@block
def _alone(
    plan: LinkAlone,
    pins: dict[str, Wire],
    clk: Wire,
    rst: Wire,
    core_rst: Wire,
    to_core: Stream,
    from_core: Stream,
    threshold: Wire = None,
    write: WritePort | None = None,
    rx: Wire = None,
    tx: Wire = None,
    spi_cs_n: Wire = None,
    spi_sck: Wire = None,
    spi_mosi: Wire = None,
    spi_miso: Wire = None,
    spi_ready: Wire = None,
) -> Logic:
    streams = to_core, from_core
    return link(clk, rst, pins, core_rst, *streams, plan.core, plan.transport, threshold, write)
