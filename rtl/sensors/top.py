"""The chip that works on its own: it reads a sensor, and shows the class."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from myhdl import always_comb, block
from numpy.typing import NDArray

from gatewood.boards.board import Board
from gatewood.boards.protocol import BYTE_BITS
from gatewood.models.decision import AnswerWord
from gatewood.models.encoding.targets import Classes
from gatewood.models.encoding.words import Words, from_ints
from gatewood.models.errors import InputError
from gatewood.rtl.chip import Chip, Pins, clock_of, lights, plan_clock
from gatewood.rtl.core import Core, CoreOptions
from gatewood.rtl.lib.registers import connect
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, reset_signal
from gatewood.rtl.link.uart import Uart
from gatewood.rtl.sensors.display import class_pins, line_of, printer
from gatewood.rtl.sensors.feed import Feed, plan_feed
from gatewood.rtl.sensors.program import Program, plan_program
from gatewood.rtl.sensors.reader import reader
from gatewood.rtl.sensors.windows import Samples, Windows, windows
from gatewood.rtl.top import plan_uart


@dataclass(frozen=True, kw_only=True)
class SensorTop(Chip):
    core: Core
    feed: Feed
    program: Program
    uart: Uart | None
    names: tuple[str, ...]
    """What each answer word stands for."""

    @property
    def pin_groups(self) -> list[str]:
        return ["sensor", "class", *["text"] * bool(self.uart)]

    @property
    def baud(self) -> int | None:
        return self.uart.baud if self.uart else None

    @property
    def core_clocks(self) -> float:
        """What the core needs for each sample that arrives."""
        return self.core.interval / min(self.feed.source.hop, self.feed.source.window)

    @property
    def text_clocks(self) -> float:
        """The same for the line of text."""
        longest = max(len(line_of(name)) for name in self.names)
        bits = BYTE_BITS * longest + 2
        return bits * self.uart.bit_clocks / self.feed.source.hop if self.uart else 0

    @property
    def least_sample_clocks(self) -> float:
        return max(self.core_clocks, self.text_clocks)

    @property
    def word(self) -> AnswerWord:
        model: Any = self.core.model
        return model.answer

    def shown(self, outputs: Words) -> NDArray:
        """The pins `class_index` and `class_valid`, in a row for each answer."""
        index, unsure, _ = self.word.unpack(outputs)
        sure = np.ones_like(index) if unsure is None else 1 - unsure
        return np.column_stack([index * sure, sure])

    @block
    def instantiate(self, clk: Wire, rst: Wire, uptime: Wire, pins: Pins) -> Logic:
        core, source = self.core, self.feed.source
        samples, core_rst = Samples(core.input.bits), reset_signal()
        answered, lost = flag(), flag()
        to_core, from_core = Stream(core.input.bits), Stream(core.output.bits)
        cutting = Windows.before(core, source.window, source.hop)
        # A loss is shown as the core is reset for it: after the answers that came before it.
        lost.read = True
        parts = [
            reader(clk, rst, pins, samples, self.program, self.feed.clocks(core.input.bits)),
            windows(clk, rst, samples, to_core, answered, core_rst, lost, cutting),
            core.instantiate(clk, core_rst, to_core, from_core),
            class_pins(clk, rst, from_core, core_rst, pins, self.word),
        ]
        if self.uart:
            text = pins["tx"], self.names, self.uart.bit_clocks
            parts.append(printer(clk, rst, from_core, core_rst, *text))
        else:
            parts.append(connect(from_core.tvalid, from_core.tready))
        if "leds" in pins:
            shown = SimpleNamespace(tdata=pins["class_index"], tvalid=True, tready=True)
            parts.append(lights(clk, rst, uptime, shown, pins["leds"], self.board))

        @always_comb
        def handshake() -> None:
            answered.next = from_core.tvalid and from_core.tready

        return parts, handshake


def plan_sensor_top(core: Core, options: CoreOptions, baud: int | None = None) -> SensorTop:
    (board, pll), sensor = plan_clock(options), options.sensor
    program, uart = plan_sensor_pins(options, baud)
    feed = plan_feed(core.model, sensor)
    if core.input.beats != feed.source.window:
        raise InputError("this core does not take a sample in one beat; use --engine logic")
    names = _class_names(core.model, board)
    top = SensorTop(
        board=board, pll=pll, core=core, feed=feed, program=program, uart=uart, names=names
    )
    for clocks, culprit, remedy in (
        (top.core_clocks, "the core", "raise --mhz, use --engine logic"),
        (top.text_clocks, "the line of text", "raise --baud, use --link none"),
    ):
        if clocks > program.shortest_sample_clocks:
            most = sensor.rate_hz * program.shortest_sample_clocks / clocks
            raise InputError(
                f"{culprit} keeps up with {int(most):,} samples a second at "
                f"{top.clock_hz / 1e6:g} MHz, and {sensor.name} gives {sensor.rate_hz:,g}; "
                f"{remedy}, or train with a longer --hop or at a lower rate"
            )
    return top


def plan_sensor_pins(options: CoreOptions, baud: int | None) -> tuple[Program, Uart | None]:
    """All that can be planned, and refused, before there is a model."""
    board, pll = plan_clock(options)
    clock_hz = clock_of(board, pll)
    for given, option in (
        (options.link == "spi", "--link spi"),
        (options.scores, "--scores"),
        (options.adjustable_threshold, "--adjustable-threshold"),
    ):
        if given:
            raise InputError(f"with --sensor, the chip only shows its class; leave out {option}")
    for group in "sensor", "class":
        board.request(group)
    program = plan_program(options.sensor, board, clock_hz)
    if options.link == "uart" or (options.link is None and board.tx_pin):
        board.request("text")
        return program, plan_uart(board, clock_hz, baud)
    if baud:
        raise InputError("this chip has no UART; leave out --baud")
    return program, None


def _class_names(model: Any, board: Board) -> tuple[str, ...]:
    if not isinstance(model.target, Classes):
        raise InputError(
            "with --sensor the chip shows a class, and this model gives a quantity; train it with "
            "--task classify, or put it in a top level of your own with --top"
        )
    pins = len(board.request("class")["class_index"])
    if (width := model.answer.index_bits) > pins:
        raise InputError(
            f"the class needs {width} pins, and {board.name} has {pins} for it; name a "
            "longer class_header in a board file of your own"
        )
    # No answer has an index past the last class.
    codes = [
        code if code % 2**width < model.answer.classes else 0
        for code in range(2**model.output_bits)
    ]
    return tuple(model.lines(from_ints(codes, model.output_bits)))
