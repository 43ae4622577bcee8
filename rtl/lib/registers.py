"""The two smallest blocks: a register and a wire."""

from myhdl import always, always_comb, block

from gatewood.rtl.lib.stream import Logic, Wire


@block
def register(clk: Wire, enable: Wire, d: Wire, q: Wire) -> Logic:
    """Takes `d` on each clock at which `enable` is high."""

    @always(clk.posedge)
    def hold() -> None:
        if enable:
            q.next = d

    return hold


@block
def connect(source: Wire, destination: Wire) -> Logic:
    """Combinational."""

    @always_comb
    def follow() -> None:
        destination.next = source

    return follow
