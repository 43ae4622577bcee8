"""Showing a class: on pins, and as a line of text."""

from collections.abc import Sequence

from myhdl import always, always_comb, block

from gatewood.models.decision import AnswerWord
from gatewood.rtl.chip import Pins
from gatewood.rtl.lib.memory import memory
from gatewood.rtl.lib.signals import index_bits, wrapping
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, unsigned
from gatewood.rtl.link.transport import BitStream
from gatewood.rtl.link.uart import uart_transmitter

LOST = "# samples lost"
LINE_FEED = 10


def line_of(name: str) -> bytes:
    """A control character in a class's name must not reach a terminal, or end the line."""
    return "".join(letter if letter.isprintable() else " " for letter in name).encode() + b"\r\n"


@block
def class_pins(
    clk: Wire, rst: Wire, answers: Stream, loss: Wire, pins: Pins, word: AnswerWord
) -> Logic:
    """The index follows an answer by a clock, and the other pins once it is still, a clock later.

    An unsure answer has the index 0, and is not `valid`. `loss` lowers `valid` and raises `lost`,
    until the next answer.
    """
    index, valid, toggle, lost = (pins[f"class_{x}"] for x in ("index", "valid", "toggle", "lost"))
    fresh, sure, width = flag(), flag(), word.index_bits
    unsure = answers.tdata(width) if word.unsure else False

    @always(clk.posedge)
    def show() -> None:
        fresh.next = answers.tvalid and answers.tready and not rst
        if rst:
            index.next = 0
        elif answers.tvalid and answers.tready:
            sure.next = not unsure
            if unsure:
                index.next = 0
            else:
                index.next = answers.tdata[width:]
        toggle.next = not rst and toggle != fresh
        if rst or loss:
            valid.next = False
            lost.next = not rst
        elif fresh:
            valid.next = sure
            lost.next = False

    return show


@block
def printer(
    clk: Wire,
    rst: Wire,
    answers: Stream,
    loss: Wire,
    tx: Wire,
    names: Sequence[str],
    bit_clocks: int,
) -> Logic:
    """Sends each answer's name, while the next waits, and a line for any losses between two."""
    lines = [line_of(name) for name in [*names, LOST]]
    text = b"".join(dict.fromkeys(lines))
    *firsts, lost_start = map(text.index, lines)
    starts, width = tuple(firsts), index_bits(len(names))
    address, letter, place = unsigned(len(text).bit_length()), unsigned(8), wrapping(3)
    index, bits, owed, told = unsigned(width), BitStream(), flag(), flag()
    parts = [
        memory(clk, address, letter, [*text, 0]),
        uart_transmitter(clk, rst, tx, bits, bit_clocks),
    ]

    @always_comb
    def drive() -> None:
        index.next = answers.tdata[width:]
        answers.tready.next = not (bits.tvalid or owed)
        bits.tdata.next = letter[place]
        bits.tlast.next = place == 7

    @always(clk.posedge)
    def send() -> None:
        if rst:
            bits.tvalid.next = False
            place.next = 0
            owed.next = False
        else:
            if bits.tready:
                place.next = place + 1
                if bits.tlast:
                    address.next = address + 1
                    bits.tvalid.next = letter != LINE_FEED
            elif answers.tvalid and answers.tready:
                address.next = starts[index]
                bits.tvalid.next = True
                told.next = False
            elif owed and not bits.tvalid:
                address.next = lost_start
                bits.tvalid.next = True
                owed.next = False
            if loss and not told:
                owed.next = True
                told.next = True

    return parts, drive, send
