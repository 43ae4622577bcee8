"""A core: the circuit of one model, behind stream ports."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from myhdl import block

from gatewood.models.encoding.words import Words, byte_count
from gatewood.models.errors import InputError
from gatewood.models.model import Model
from gatewood.models.scoring import with_scores
from gatewood.rtl.lib.memory import WritePort
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, reset_signal, unsigned
from gatewood.rtl.tables import Capacity, Tables

if TYPE_CHECKING:
    from gatewood.boards.board import Board

GENERATORS = {
    "aln": "gatewood.rtl.forest:plan_core",
    "hopfield": "gatewood.rtl.hopfield.choice:plan_core",
    "kohonen": "gatewood.rtl.dense.engine:plan_core",
    "mlp": "gatewood.rtl.dense.engine:plan_core",
    "picture": "gatewood.rtl.picture.core:plan_core",
    "signal": "gatewood.rtl.signal.core:plan_core",
}


@dataclass(frozen=True, kw_only=True)
class CoreOptions:
    """Choices that change a core's size, speed and ports, and never what it decides."""

    optimize: str | None = None
    """`clock` or `latency`. The default is `clock`, or on a board what its clock needs."""
    engine: str | None = None
    """For a kind with several engines, which. The default suits the model and the board."""
    board: "Board | None" = None
    mhz: float | None = None
    """The core's clock on the board, where that is not the board's own."""
    scores: bool = False
    """Whether the answer has the score above the class."""
    adjustable_threshold: bool = False
    """Whether a core of two classes also takes a threshold for that score."""
    reloadable: bool = False
    """Whether the core has a port through which another model can be written."""
    capacity: Capacity | None = None
    """That of an earlier reloadable build, whose circuit the plan must then repeat."""
    link: str | None = None
    """`uart`, `spi` or `none`. The default is the board's UART."""
    sensor: Any = None
    """The `Sensor` that the chip reads by itself."""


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
    beat_interval: int | None = None
    """The most clocks from a beat until the core is ready for the word's next, if over 32.

    Such a core is ready for the next word as soon after its answer has been taken."""
    threshold_bits: int = 0
    """The width of the port `threshold`, if there is one. At 0 the answers are the model's own."""
    tables: Tables = field(default_factory=Tables)
    """The memories that hold the model."""
    capacity: Capacity | None = None
    """If the core is reloadable: all that its circuit, ports and timing depend on."""
    counts_block_ram_apart: ClassVar[bool] = False
    """Whether its size is stated beside its block RAMs, rather than with memories made of LUTs."""

    @abstractmethod
    def instantiate(
        self, clk: Wire, rst: Wire, s_axis: Stream, m_axis: Stream, **controls: Any
    ) -> Logic:
        """The core's MyHDL block. It ignores the input's padding."""

    def controls(self) -> dict[str, Any]:
        """New signals for the inputs that only some cores have, as `instantiate` takes them.

        `threshold` is in two's complement, and holds still while a word is in the core. Writes
        come at least 4 clocks apart while no word is, and a clock of reset follows the last.
        """
        threshold = {"threshold": unsigned(self.threshold_bits)} if self.threshold_bits else {}
        return threshold | ({"write": self.tables.write_port()} if self.capacity else {})

    def details(self) -> dict[str, Any]:
        """Entries for the manifest that only this kind of core has."""
        return {}

    def elaborate(self) -> Logic:
        """The core as a module of its own."""
        ports = flag(), reset_signal(), Stream(self.input.bits), Stream(self.output.bits)
        controls = self.controls()
        return _core_module(*ports, controls.get("threshold"), controls.get("write"), self)


@block
def _core_module(
    clk: Wire,
    rst: Wire,
    s_axis: Stream,
    m_axis: Stream,
    threshold: Wire,
    write: WritePort | None,
    core: Core,
) -> Logic:
    """Takes words on s_axis, and gives their answers on m_axis."""
    return core.instantiate(clk, rst, s_axis, m_axis, **_present(threshold=threshold, write=write))


def _present(**controls: Any) -> dict[str, Any]:
    return {name: port for name, port in controls.items() if port is not None}


def plan_core(model: Model, options: CoreOptions | None = None) -> Core:
    from gatewood.rtl.threshold import with_threshold

    options = options or CoreOptions()
    model = with_scores(model, options.scores, options.adjustable_threshold)
    core = resolve_name(GENERATORS[model.kind])(model, options)
    if options.reloadable and not core.capacity:
        raise InputError(
            f"this {model.kind} core cannot be reloadable, since its model is not all in memory; "
            "leave out --reloadable"
        )
    return with_threshold(core)
