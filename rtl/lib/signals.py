"""Signals for counting and for arithmetic."""

from myhdl import ConcatSignal, Signal, intbv, modbv

from gatewood.rtl.lib.stream import Wire


def signed(width: int) -> Wire:
    return Signal(intbv(0, min=-(2 ** (width - 1)), max=2 ** (width - 1)))


def wrapping(width: int) -> Wire:
    return Signal(modbv(0)[width:])


def widened(value: Wire, width: int) -> Wire:
    """`value` with leading zeros, if it is narrower than `width`."""
    return ConcatSignal(*[False] * (width - len(value)), value) if len(value) < width else value


def index_bits(count: int) -> int:
    return max(1, (count - 1).bit_length())
