"""Each sensor's file against its simulated part, in MyHDL's own simulator."""

from dataclasses import replace

import numpy as np
import pytest
from myhdl import Simulation, StopSimulation, always, delay, now

from gatewood.boards.board import load_board
from gatewood.boards.sensor import load_sensor, sensor_names
from gatewood.cocotb_tests.parts import part_named
from gatewood.rtl.lib.stream import flag
from gatewood.rtl.sensors.program import plan_program
from gatewood.rtl.sensors.reader import reader
from gatewood.rtl.sensors.windows import Samples

GAP = "gap"


def rows_for(sensor, count=6):
    """With each channel's extremes."""
    limits = np.array([(word.low, word.high) for word in sensor.words]).T
    rows = np.random.default_rng(0).integers(*limits, (count, limits.shape[1]))
    rows[-3:-1] = limits
    return rows.tolist()


def read(sensor, part, count, clock_hz=6_000_000, on_sample=len, most_clocks=20_000):
    """Gives the samples and gaps, and the clock of each."""
    program = plan_program(sensor, load_board("icebreaker"), clock_hz)
    clocks = [clock for channel in sensor.channels.values() for clock in channel.clocks]
    clk, rst, samples, heard, times = flag(), flag(True), Samples(len(clocks)), [], []
    select, mosi, miso, sck = flag(True), flag(), flag(), flag(sensor.mode > 1)
    pins = {"sensor_select": select, "sensor_mosi": mosi, "sensor_miso": miso, "sensor_sck": sck}

    @always(select)
    def selecting():
        part.select(int(select), now() / 2 / clock_hz)

    @always(sck)
    def clocking():
        part.clock(int(sck), int(mosi), now() / 2 / clock_hz)
        miso.next = part.miso

    def drive():
        for clock in range(most_clocks):
            rst.next, clk.next = clock < 3, False
            yield delay(1)
            if samples.tvalid or samples.gap:
                bits, values = int(samples.tdata), []
                for word in sensor.words:
                    values.append(int(word.from_patterns(bits)))
                    bits >>= word.bits
                heard.append(GAP if samples.gap else values)
                times.append(clock)
                on_sample(heard)
            if len(heard) == count:
                break
            clk.next = True
            yield delay(1)
        raise StopSimulation

    block = reader(clk, rst, pins, samples, program, clocks)
    Simulation(block, selecting, clocking, drive()).run(quiet=True)
    return heard, times


def test_every_built_in_sensor_names_a_simulated_part_with_its_channels():
    assert sensor_names() == ["adxl345", "inmp441", "mcp3202"]
    for sensor in map(load_sensor, sensor_names()):
        assert part_named(sensor.part).inputs == tuple(sensor.channels)


def test_accelerometer_is_set_to_its_rate_and_full_range():
    sensor = replace(load_sensor("adxl345"), rate_hz=3200)
    rows = rows_for(sensor)
    heard, times = read(sensor, part_named("adxl345")(rows), 4)
    assert heard == rows[2:]
    assert (times[-1] - times[0]) / 3 == pytest.approx(6e6 / 3200, rel=0.03)


def test_accelerometer_s_overrun_is_a_gap():
    sensor = load_sensor("adxl345")
    rows = rows_for(sensor)
    part = part_named("adxl345")(rows, period=1e-4)

    def hurry(heard):
        part.due -= 2 * part.period * (len(heard) == 1)

    heard, _ = read(sensor, part, 3, on_sample=hurry)
    assert heard[:2] == [rows[2], GAP] and heard[2] in rows[4:]


def test_accelerometer_that_loses_its_power_is_a_gap_and_is_set_up_again():
    sensor = load_sensor("adxl345")
    rows = rows_for(sensor, 7)
    part = part_named("adxl345")(rows, period=1e-4)
    heard, _ = read(sensor, part, 4, on_sample=lambda heard: len(heard) == 1 and part.power_up())
    assert heard == [rows[2], GAP, rows[5], rows[6]]


def test_absent_accelerometer_gives_no_samples():
    part = part_named("adxl345")([])
    part.rise = lambda mosi: None
    assert read(load_sensor("adxl345"), part, 1, most_clocks=2000)[0] == []


def test_adc_is_read_at_even_times():
    sensor = load_sensor("mcp3202")
    rows = rows_for(sensor)
    heard, times = read(sensor, part_named("mcp3202")(rows), 5)
    assert heard == rows[1:] and set(np.diff(times)) == {6_000_000 // 8000}


@pytest.mark.parametrize("rate", [15_625, 16_000])
def test_microphone_is_read_once_it_is_awake(rate):
    sensor = load_sensor("inmp441")
    rows = rows_for(sensor)
    part = part_named("inmp441")(rows)
    assert 64 * sensor.settle_samples >= part.waking_clocks
    part.waking_clocks = 128
    heard, times = read(replace(sensor, settle_samples=2, rate_hz=rate), part, 4)
    assert heard == rows[2:]
    assert np.diff(times) == pytest.approx(6e6 / rate, abs=1)


@pytest.mark.parametrize(
    ("name", "changes", "complaint"),
    [("adxl345", {"mode": 0}, "idle high"), ("mcp3202", {"max_clock_hz": 2_000_000}, "too fast")],
)
def test_a_part_objects_to_a_file_that_breaks_its_data_sheet(name, changes, complaint):
    with pytest.raises(AssertionError, match=complaint):
        read(replace(load_sensor(name), **changes), part_named(name)([[0, 0, 0]]), 1)
