"""The link's RTL, at the pins of a board top."""

from dataclasses import replace

import numpy as np
import plain_core
import pytest
from link_alone import LinkAlone
from plain_core import Plain
from random_memories import random_memory
from random_models import random_forest

from gatewood.boards import protocol
from gatewood.boards.board import load_board
from gatewood.flows.simulate import MismatchError, simulate
from gatewood.flows.size import count_luts
from gatewood.models.encoding import words
from gatewood.rtl.core import CoreOptions, plan_core
from gatewood.rtl.link.pace import plan_pace
from gatewood.rtl.link.spi import Spi
from gatewood.rtl.link.uart import Uart

BOARD = load_board("icebreaker")
FASTEST = 3_000_000


@pytest.fixture(autouse=True)
def plain(monkeypatch):
    plain_core.register(monkeypatch)
    monkeypatch.setenv("LINE_FAULTS", "2")


def at_the_pins(model, inputs, board=BOARD, link="uart", **settings):
    baud = FASTEST if link == "uart" else None
    settings = {"simulator": "icarus", "baud": baud, "test_modules": ["line_faults"]} | settings
    options = CoreOptions(board=board, link=link)
    return simulate(model, inputs, level="board", options=options, rows=len(inputs), **settings)


@pytest.mark.parametrize(
    "model",
    [
        pytest.param(Plain(1, 1), id="one bit"),
        pytest.param(Plain(17, 5), id="words that straddle bytes"),
        pytest.param(Plain(2100, 2100), id="a word of thousands of bits"),
        pytest.param(Plain(9, 70, beat_out=32), id="an answer longer than its word"),
        pytest.param(Plain(300, 300, 24, 8), id="an answer longer than the trailer"),
        pytest.param(Plain(20, 20, 8, 8, delay=2500), id="a core slower than the line"),
    ],
)
def test_every_shape_of_core(model):
    assert at_the_pins(model, model.inputs(5))["words"]["rows"] == 5


def test_a_core_too_slow_to_pad_for_is_asked_word_by_word():
    model = Plain(20, 20, 8, 8, delay=45_000)
    assert not protocol.takes_batches(plan_pace(plan_core(model), Uart(BOARD.clock_hz, FASTEST)))
    assert at_the_pins(model, model.inputs(2), simulator="verilator")["words"]["rows"] == 2


def test_a_clock_that_the_baud_rate_does_not_divide():
    model = Plain(delay=300)
    summary = at_the_pins(
        model, model.inputs(8), replace(BOARD, clock_hz=20_300_000), baud=2_000_000
    )
    assert summary["words"]["rows"] == 8


def test_the_protocols_own_bytes_pass_as_data():
    specials = [protocol.START, protocol.END, protocol.ESCAPE, protocol.ESCAPE, protocol.FILL] * 4
    # The Gray code of this word is the marker that begins a trailer.
    marker = int.from_bytes(protocol.MARKER, "little")
    mimic = int(np.bitwise_xor.reduce([marker >> shift for shift in range(24)]))
    model = Plain(40, 24)
    inputs = np.vstack([np.uint8(specials).reshape(-1, 5), words.from_ints([mimic] * 12, 40)])
    assert model.evaluate(inputs)[-1].tobytes() == protocol.MARKER
    assert at_the_pins(model, inputs)["words"]["rows"] == 16


def test_a_core_slower_than_it_states_gives_no_answer_rather_than_a_wrong_one():
    model = Plain(delay=2003, flaw="boast")
    with pytest.raises(MismatchError, match="the link failed while sending the directed words"):
        at_the_pins(model, model.inputs(6))


def test_a_thousand_line_faults(monkeypatch):
    monkeypatch.setenv("LINE_FAULTS", "1000")
    # Any change to a word changes this model's answer, so no damage can pass by luck.
    model = Plain(20, 20, 8, 8)
    summary = at_the_pins(model, model.inputs(4), simulator="verilator")
    assert sum(summary["faults"].values()) == 1000
    assert len(summary["faults"]) == 8
    assert summary["resent"] > 600


def test_throughput_and_size_with_64_bits_in_and_5_out():
    forest = random_forest(0, classes=26, fields=16)
    assert (forest.input_bits, forest.output_bits) == (64, 5)
    inputs = words.random_words(600, 64, np.random.default_rng(0))
    summary = at_the_pins(forest, inputs, simulator="verilator", baud=protocol.DEFAULT_BAUD)
    seconds = summary["clocks"]["rows"] / BOARD.clock_hz
    assert inputs.size / seconds >= 0.95 * protocol.DEFAULT_BAUD / 10
    assert (
        count_luts(LinkAlone(plan_core(forest), Uart(BOARD.clock_hz, protocol.DEFAULT_BAUD))) <= 300
    )


def test_the_size_beside_a_memory_of_256_units():
    core = plan_core(random_memory(0, 256), CoreOptions(engine="flip"))
    assert core.output.bits == 264
    assert count_luts(LinkAlone(core, Uart(100_000_000, protocol.DEFAULT_BAUD))) <= 300


def test_yosys_bears_a_sample_of_thousands_of_bits():
    assert count_luts(LinkAlone(plan_core(Plain(3000, 4)), Uart(BOARD.clock_hz, FASTEST))) <= 300


@pytest.mark.parametrize("link", ["uart", "spi"])
def test_beats_are_paced_for_a_slow_core(link):
    model = Plain(48, 48, 16, 8, rest=300)
    assert at_the_pins(model, model.inputs(2), link=link, clocks=1)["words"]["rows"] == 2


def test_pauses_waste_little_of_the_line():
    core = plan_core(Plain(16 * 16_000, 4, 16, rest=749))
    identity = plan_pace(core, Uart(BOARD.clock_hz, protocol.DEFAULT_BAUD))
    clocks = identity.word_bytes * protocol.BYTE_BITS * BOARD.clock_hz / protocol.DEFAULT_BAUD
    assert core.interval < clocks < 1.1 * core.interval


def test_a_core_slower_between_beats_than_it_states_gives_no_answer():
    model = Plain(48, 48, 16, 8, rest=300, flaw="haste")
    with pytest.raises(MismatchError, match="the link failed while sending the directed words"):
        at_the_pins(model, model.inputs(2), clocks=1)


def test_spi_carries_its_own_special_bytes_in_both_directions():
    model, specials = Plain(40, 40, 8, 8), [protocol.FILL, protocol.SPI_ESCAPE] * 3
    answers = [int.from_bytes(bytes(specials[:5])), 2**40 - 1]
    # The inverse of the Gray code.
    inputs = [int(np.bitwise_xor.reduce([x >> shift for shift in range(40)])) for x in answers]
    inputs = words.from_ints([*inputs * 3, 0xA5A6A7FF7E], 40)
    assert words.to_ints(model.evaluate(inputs))[:2] == answers
    assert at_the_pins(model, inputs, link="spi", clocks=1)["words"]["rows"] == 7


def test_faults_on_spi(monkeypatch):
    monkeypatch.setenv("LINE_FAULTS", "68")
    model = Plain(20, 20, 8, 8)
    summary = at_the_pins(model, model.inputs(4), link="spi", clocks=10_000)
    assert len(summary["faults"]) == 11
    assert summary["resent"] > 34


def test_the_size_of_the_spi_link():
    core = plan_core(random_forest(0, classes=26, fields=16))
    assert count_luts(LinkAlone(core, Spi(BOARD.clock_hz))) <= 200


def test_the_core_bench_holds_a_slow_core_to_its_beat_interval():
    model = Plain(48, 48, 16, 8, rest=300)
    assert simulate(model, model.inputs(2), clocks=1)["words"]["rows"] == 2
    with pytest.raises(
        MismatchError, match="beat_interval is stated as 201 clocks, but one took 301"
    ):
        simulate(replace(model, flaw="haste"), model.inputs(2), clocks=1)
