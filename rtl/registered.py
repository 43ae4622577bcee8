"""A core with a register on every port, so that timing analysis sees each of its paths.

It serves only to be measured: the delayed handshakes no longer keep the stream's rules.
"""

from dataclasses import dataclass

from myhdl import always, block

from gatewood.rtl.core import Core
from gatewood.rtl.lib.memory import WritePort
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, reset_signal
from gatewood.rtl.lib.wires import delay


@dataclass(frozen=True)
class Registered:
    core: Core

    def elaborate(self) -> Logic:
        streams = Stream(self.core.input.bits), Stream(self.core.output.bits)
        controls = self.core.controls()
        extra = controls.get("threshold"), controls.get("write")
        return _registered(flag(), flag(), *streams, *extra, self.core)


@block
def _registered(
    clk: Wire,
    rst: Wire,
    s_axis: Stream,
    m_axis: Stream,
    threshold: Wire,
    write: WritePort | None,
    core: Core,
) -> Logic:
    """Every signal takes one clock more in each direction."""
    reset, to_core, from_core = reset_signal(), Stream(core.input.bits), Stream(core.output.bits)

    @always(clk.posedge)
    def ports() -> None:
        reset.next = rst
        to_core.tdata.next = s_axis.tdata
        to_core.tvalid.next = s_axis.tvalid
        s_axis.tready.next = to_core.tready
        m_axis.tdata.next = from_core.tdata
        m_axis.tvalid.next = from_core.tvalid
        from_core.tready.next = m_axis.tready

    inner = core.controls()
    pairs = [] if threshold is None else [(threshold, inner["threshold"])]
    if write:
        pairs += zip(vars(write).values(), vars(inner["write"]).values(), strict=True)
    held = [delay(clk, *pair, 1) for pair in pairs]
    return ports, held, core.instantiate(clk, reset, to_core, from_core, **inner)
