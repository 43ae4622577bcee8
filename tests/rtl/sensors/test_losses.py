"""A whole chip in MyHDL's own simulator, whose accelerometer loses its power for a moment."""

import re
from itertools import groupby

from myhdl import Simulation, StopSimulation, delay
from sensor_models import options_for, raw_forest

from gatewood.cocotb_tests.parts import part_named
from gatewood.rtl.core import plan_core
from gatewood.rtl.lib.stream import flag, unsigned
from gatewood.rtl.sensors.top import plan_sensor_top


def test_a_loss_shows_on_the_pins_and_in_the_text_until_the_next_answer():
    options = options_for()
    top = plan_sensor_top(plan_core(raw_forest(), options), options, 3_000_000)
    part, clk, rst = part_named("adxl345")([[0, 0, 0]], period=1e-4), flag(), flag(True)
    pins = {port: flag() for port in top.ports if port != "leds"} | {"class_index": unsigned(5)}
    states, line = [], ""

    def drive():
        nonlocal line
        level = True
        for clock in range(10_500):
            rst.next, clk.next = clock < 3, False
            yield delay(1)
            part.select(int(pins["sensor_select"]), clock / 12e6)
            if pins["sensor_sck"] != level:
                level = not level
                part.clock(level, int(pins["sensor_mosi"]), clock / 12e6)
                pins["sensor_miso"].next = part.miso
            if clock == 4800:
                part.power_up()
            states.append((int(pins["class_valid"]), int(pins["class_lost"])))
            line += str(int(pins["tx"])) * (clock % 4 == 0)
            clk.next = True
            yield delay(1)
        raise StopSimulation

    Simulation(top.instantiate(clk, rst, unsigned(24), pins), drive()).run(quiet=True)
    assert [state for state, _ in groupby(states)] == [(0, 0), (1, 0), (0, 1), (1, 0)]
    text = bytes(int(byte[::-1], 2) for byte in re.findall("0(.{8})1", line)).decode()
    first, loss, second = text.split("\r\n")[:3]
    assert loss == "# samples lost" and first == second != ""
