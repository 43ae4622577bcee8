"""A core: the circuit of one model, behind stream ports."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from myhdl import block

from gatewood.models.encoding.words import Words, byte_count
from gatewood.models.model import Model
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, reset_signal

if TYPE_CHECKING:
    from gatewood.boards.board import Board

GENERATORS = {
    "aln": "gatewood.rtl.forest:plan_core",
    "hopfield": "gatewood.rtl.hopfield.choice:plan_core",
    "kohonen": "gatewood.rtl.dense.engine:plan_core",
    "mlp": "gatewood.rtl.dense.engine:plan_core",
    "picture": "gatewood.rtl.picture.core:plan_core",
}


@dataclass(frozen=True, kw_only=True)
class CoreOptions:
    """Choices that change a core's size and speed, and never its answers."""

    optimize: str | None = None
    """`clock` or `latency`. The default is `clock`, or on a board what its clock needs."""
    engine: str | None = None
    """For a kind with several engines, which. The default suits the model and the board."""
    board: "Board | None" = None
    mhz: float | None = None
    """The core's clock on the board, where that is not the board's own."""


@dataclass(frozen=True)
class Port:
    """How a word crosses a stream port: in whole beats, lowest bits first, padded with zeros."""

    bits: int
    """The width of `tdata`, a whole number of bytes."""
    beats: int = 1

    @classmethod
    def for_word(cls, word_bits: int, beat_bits: int | None = None) -> "Port":
        bits = 8 * byte_count(beat_bits or word_bits)
        return cls(bits, -(-word_bits // bits))

    def pad(self, words: Words) -> Words:
        """Each word as the bytes of all its beats."""
        return np.pad(words, ((0, 0), (0, self.beats * self.bits // 8 - words.shape[1])))


@dataclass(frozen=True, kw_only=True)
class Core(ABC):
    """The plan of a core. It holds no signals, so it can be pickled and built many times."""

    model: Model
    input: Port
    output: Port
    latency: int
    """The most clocks from a word's last input beat to its first output beat, with no stalls."""
    interval: int
    """The most clocks between the starts of two words, with no stalls."""
    counts_block_ram_apart: ClassVar[bool] = False
    """Whether its size is stated beside its block RAMs, rather than with memories made of LUTs."""

    @abstractmethod
    def instantiate(self, clk: Wire, rst: Wire, s_axis: Stream, m_axis: Stream) -> Logic:
        """The core's MyHDL block. It ignores the input's padding."""

    def details(self) -> dict[str, Any]:
        """Entries for the manifest that only this kind of core has."""
        return {}

    def elaborate(self) -> Logic:
        """The core as a module of its own."""
        ports = flag(), reset_signal(), Stream(self.input.bits), Stream(self.output.bits)
        return _core_module(*ports, self)


@block
def _core_module(clk: Wire, rst: Wire, s_axis: Stream, m_axis: Stream, core: Core) -> Logic:
    """Takes words on s_axis, and gives their answers on m_axis."""
    return core.instantiate(clk, rst, s_axis, m_axis)


def plan_core(model: Model, options: CoreOptions | None = None) -> Core:
    return resolve_name(GENERATORS[model.kind])(model, options or CoreOptions())
