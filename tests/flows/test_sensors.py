"""Chips that read a sensor, and boards that have no crystal or UART."""

import json
from dataclasses import replace

import numpy as np
import pytest
from random_models import random_forest
from random_signals import random_signal_model, random_windows
from sensor_models import options_for, raw_forest, signal_model

from gatewood.boards.board import built_in_boards, load_board
from gatewood.boards.sensor import load_sensor
from gatewood.flows.bitstream import build_bitstream, check_chip
from gatewood.flows.build.folder import read_build
from gatewood.flows.build.sensor_check import check_sensor_netlist
from gatewood.flows.errors import MismatchError
from gatewood.flows.sim.sensing import simulate_sensor
from gatewood.models.errors import InputError
from gatewood.rtl.core import CoreOptions, plan_core
from gatewood.rtl.sensors.top import plan_sensor_top


def top_for(model, options, baud=None):
    return plan_sensor_top(plan_core(model, options), options, baud)


def inputs_for(top, count=12):
    words = top.feed.sensor.words
    low, high = max(words[0].low, -2500), min(words[0].high, 2500 - 1500 * (not words[0].signed))
    return top.feed.inputs(np.random.default_rng(0).integers(low, high, (count, len(words))))


@pytest.fixture
def bare(tmp_path):
    (file := tmp_path / "bare.toml").write_text('extends = "upduino"\ninternal_oscillator = true')
    return file


def test_a_forest_that_may_be_unsure_shows_its_classes_on_pins_and_as_text():
    top = top_for(raw_forest().deciding(unsure=2), options_for(), 3_000_000)
    shown = simulate_sensor(top, inputs_for(top), rows=12, simulator="icarus")["shown"]
    assert len(shown) == 12 and "unsure" in shown and len(set(shown)) > 2
    with pytest.raises(MismatchError, match="the UART sends"):
        wrong = replace(top, names=top.names[::-1])
        simulate_sensor(wrong, inputs_for(top), rows=2, simulator="icarus")


def test_a_chip_runs_from_its_own_oscillator_and_a_wrong_netlist_is_caught(tmp_path, bare):
    report = build_bitstream(raw_forest(), options_for(board=bare, link="none"), tmp_path)
    assert report["netlist_check"]["words"] >= 64 and report["baud"] is None
    assert "clk" not in (tmp_path / "pins.pcf").read_text()
    assert "12.0 MHz" in (tmp_path / "next.log").read_text()
    build = read_build(tmp_path)
    top, design = top_for(build.model, build.options), json.loads(build.netlist.read_bytes())
    design["modules"]["gatewood_top"]["ports"]["class_index"]["bits"].reverse()
    (tmp_path / "wrong.json").write_text(json.dumps(design))
    with pytest.raises(MismatchError, match="wrong class"):
        check_sensor_netlist(tmp_path / "wrong.json", top)


def test_a_loose_clock_is_refused_a_uart_and_a_pll(bare):
    for options in options_for(board=bare), CoreOptions(board=load_board(bare)):
        with pytest.raises(InputError, match="may be 10% off, and a UART"):
            check_chip(options)
    with pytest.raises(InputError, match="leave out --mhz"):
        check_chip(options_for(board=bare, link="none", mhz=48))


def test_a_board_with_no_uart_shows_the_class_only_on_pins():
    board = replace(load_board("icebreaker"), rx_pin="", tx_pin="")
    assert "tx" not in top_for(raw_forest(), replace(options_for(), board=board)).ports


def test_every_board_has_pins_for_each_sensor_and_for_spi():
    for board in built_in_boards():
        check_chip(CoreOptions(board=board, link="spi"))
        for name in "adxl345", "mcp3202", "inmp441":
            check_chip(options_for(name, board.name))
        assert len(top_for(raw_forest(), options_for(board=board.name)).ports["class_index"]) == 5


@pytest.mark.parametrize(
    ("model", "options", "complaint"),
    [
        (random_forest(1), options_for(), "cannot take a sensor's raw samples"),
        (raw_forest(("x", "w")), options_for(), "x, w are not those of adxl345"),
        (raw_forest(bits=12), options_for(), "z as int12.*--inputs int13"),
        (raw_forest(signed=False), options_for(), "may not fit"),
        (raw_forest(), options_for(link="spi"), "leave out --link spi"),
        (raw_forest(), options_for(scores=True), "leave out --scores"),
        (raw_forest(), options_for("mcp3202", "colorlight-i5"), "text keeps up with.*--baud"),
    ],
)
def test_a_model_that_does_not_suit_the_sensor_is_refused(model, options, complaint):
    with pytest.raises(InputError, match=complaint):
        top_for(model, options)


@pytest.mark.parametrize(
    ("base", "keys", "complaint"),
    [
        ("adxl345", "rate_hz = 60", "rate_hz must be one of 25, 50, 100"),
        ("adxl345", 'setup = ["3"]', "setup must be a list"),
        ("adxl345", 'poll_reply = "R"', "a mark for each bit"),
        ("adxl345", "colour = 1", "unknown key 'colour'"),
        ("mcp3202", 'channels.a = { word = "int9", bits = [[0, 7]] }', "bits of a must be 9"),
        ("mcp3202", 'channels.a = { word = "float", bits = [[0, 7]] }', "not a word"),
        ("mcp3202", "rate_hz = 50_000", "cannot read .* 50,000 times"),
        ("inmp441", "rate_hz = 4000", "256,000 Hz, and takes 500,000"),
    ],
)
def test_a_bad_sensor_file_is_refused(tmp_path, base, keys, complaint):
    (file := tmp_path / "mine.toml").write_text(f'extends = "{base}"\n{keys}')
    with pytest.raises(InputError, match=complaint):
        check_chip(options_for(load_sensor(file)))


@pytest.mark.parametrize(
    ("model", "sensor", "complaint"),
    [
        (signal_model(rate=50.0), "adxl345", "learned from 50 samples.*rate_hz = 50"),
        (signal_model(("int16*0.001",) * 3), "adxl345", r"step differs.*'int13\*0.0039'"),
        (signal_model(("int16",), full_scale=2.0**23), "inmp441", "sounds would have another"),
        (signal_model(("int16",) * 2), "adxl345", "x0, x1 are not those of adxl345"),
        (
            signal_model(("int16",), hop=1),
            replace(load_sensor("inmp441"), rate_hz=46_875),
            "the core keeps up with [\\d,]+ samples",
        ),
        (random_signal_model(words=("int16",), classes=0), "inmp441", "gives a quantity"),
    ],
)
def test_a_signal_model_that_does_not_suit_the_sensor_is_refused(model, sensor, complaint):
    with pytest.raises(InputError, match=complaint):
        top_for(model, options_for(sensor, link="none"))


def test_an_adc_s_samples_are_widened_and_cut_into_overlapping_windows():
    top = top_for(signal_model(("int16", "uint12"), rate=8100.0), options_for("mcp3202"))
    [readings] = random_windows(top.feed.sensor.words, 32, 1, np.random.default_rng(0))
    inputs = top.feed.inputs(readings)
    assert len(simulate_sensor(top, inputs[::2], rows=2, simulator="icarus")["shown"]) == 3
