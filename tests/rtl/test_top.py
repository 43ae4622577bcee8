"""The parts of the chip around the link and the core, in MyHDL's own simulator."""

import pytest
from myhdl import ResetSignal, Signal, Simulation, StopSimulation, delay, modbv
from random_models import random_forest

from gatewood.boards.board import load_board
from gatewood.rtl.chip import _power_on, lights
from gatewood.rtl.core import CoreOptions, plan_core
from gatewood.rtl.lib.stream import Stream, flag, unsigned
from gatewood.rtl.top import plan_top


def top_for(board, mhz=None):
    options = CoreOptions(board=load_board(board), mhz=mhz)
    return plan_top(plan_core(random_forest(1), options), options)


def run(clk, logic, script):
    """`script` yields a number of clocks to let pass."""

    def drive():
        for clocks in script():
            for _ in range(2 * clocks):
                yield delay(1)
                clk.next = not clk
            yield delay(1)
        raise StopSimulation

    Simulation(logic, drive()).run(quiet=True)


@pytest.mark.parametrize("mhz", [None, 100])
def test_reset_outlasts_the_block_ram_s_start_and_follows_the_lock(mhz):
    top = top_for("icestick", mhz)
    clk, locked, rst, uptime = flag(), flag(), ResetSignal(1, 1, False), Signal(modbv(0)[24:])

    def script():
        for _ in range(2):
            locked.next = False
            yield top.reset_clocks
            assert rst
            locked.next = True
            too_soon = int(15e-6 * top.clock_hz)
            yield too_soon
            assert rst
            yield top.reset_clocks - too_soon
            assert not rst

    run(clk, _power_on(clk, locked, rst, uptime, top.reset_bit), script)


@pytest.mark.parametrize(
    ("board", "answer", "resting", "blinking"),
    [
        ("ulx3s-85f", 0b11, 0b110, 0b111),
        ("icebreaker", 0b11, 0b01, 0b00),
        ("colorlight-i5", 0b10, 0b1, 0b0),
        ("colorlight-i5", 0b11, 0b0, 0b1),
    ],
)
def test_leds_show_life_and_the_last_answer(board, answer, resting, blinking):
    top = top_for(board)
    clk, uptime, answers, leds = flag(), unsigned(4), Stream(8), unsigned(len(top.board.led_pins))

    def script():
        answers.tdata.next, answers.tvalid.next, answers.tready.next = answer, True, True
        yield 1
        answers.tdata.next, answers.tvalid.next = 0, False
        yield 2
        assert leds == resting
        uptime.next = 0b1100
        yield 2
        assert leds == blinking

    run(clk, lights(clk, flag(), uptime, answers, leds, top.board), script)
