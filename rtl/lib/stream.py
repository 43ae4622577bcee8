"""Signals and the AXI-Stream interface that all blocks share."""

from typing import Any, TypeAlias

from myhdl import ResetSignal, Signal, intbv

Wire: TypeAlias = Any
"""A MyHDL signal. MyHDL has no type stubs, so these names serve the reader only."""
Logic: TypeAlias = Any
"""What a MyHDL block returns."""


def flag(initial: bool = False) -> Wire:
    return Signal(initial)


def unsigned(width: int, initial: int = 0) -> Wire:
    return Signal(intbv(initial)[width:])


def reset_signal() -> Wire:
    """Synchronous and active high."""
    return ResetSignal(0, active=1, isasync=False)


def named(label: str, instance: Logic) -> Logic:
    """In the HDL, the block's signals begin with `label` in place of its function's name."""
    instance.label = label
    return instance


class Stream:
    """A beat passes on each rising clock edge at which `tvalid` and `tready` are both high."""

    def __init__(self, width: int) -> None:
        self.tdata = unsigned(width)
        self.tvalid = flag()
        self.tready = flag()
