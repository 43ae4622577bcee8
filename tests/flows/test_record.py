import csv
import zlib
from dataclasses import replace

import numpy as np
import pytest

from gatewood.boards import packets
from gatewood.boards.board import load_board
from gatewood.boards.sensor import load_sensor
from gatewood.flows import record
from gatewood.flows.sim.sensing import emulate_recorder
from gatewood.rtl.sensors.recorder import plan_recorder

MICROPHONE = load_sensor("inmp441")
RECORD = "record --board icebreaker --sensor"


def packet(number, value, sensor=MICROPHONE):
    body = (number % 2**16).to_bytes(2, "little") + value.to_bytes(2, "little", signed=True)
    return body + (zlib.crc32(body) % 2**16 ^ packets.identity(sensor)).to_bytes(2, "little")


def rows_of(file):
    return list(csv.reader(file.read_text().splitlines()))


@pytest.fixture
def line(monkeypatch, tmp_path):
    """A port that gives the items of this list in turn, and raises those that are exceptions."""
    items = []

    class Line:
        set_baud = close = lambda *_: None

        def read(self):
            item = items.pop(0) if items else b""
            if isinstance(item, BaseException):
                raise item
            return item

    monkeypatch.setattr(record, "open_line", lambda *_: Line())
    monkeypatch.setattr(record, "STALE_SECONDS", 0)
    monkeypatch.setattr(record, "SILENT_SECONDS", 0)
    monkeypatch.chdir(tmp_path)
    return items


def test_an_emulated_board_is_recorded_through_its_port(run, tmp_path, monkeypatch):
    monkeypatch.setattr(record, "STALE_SECONDS", 0)
    monkeypatch.setattr(record, "SILENT_SECONDS", 60)
    readings, file = np.array([[0, 4095], [4095, 0], [1234, 77], [5, 6]]), tmp_path / "a/b.csv"
    command = f"{RECORD} mcp3202 -o {file} --label=a,b --seconds 0.0005 --no-flash --port"
    chip = plan_recorder(load_board("icebreaker"), load_sensor("mcp3202"))
    emulate_recorder(chip, readings, lambda port: run(f"{command} {port}"), "icarus")
    header, *rows = rows_of(file)
    assert header == ["time", "ch0", "ch1", "label"]
    assert [row[0] for row in rows] == ["0.0", "0.000125", "0.00025", "0.000375"]
    assert [row[1:] for row in rows] == [[*map(str, row), "a,b"] for row in readings]


def test_losses_make_the_clock_jump_and_ctrl_c_keeps_the_rest(run, line, tmp_path):
    sent = [packet(65_530 + n, -n) for n in range(16)]
    sent[3], sent[8], sent[9] = sent[3][:4], b"", b""
    line += [b"\x01\x02", *sent, KeyboardInterrupt()]
    said = run(f"{RECORD} inmp441 -o take.csv --port any").err
    kept = [n for n in range(16) if n not in (3, 8, 9)]
    rows = np.array(rows_of(tmp_path / "take.csv")[1:], float)
    assert rows == pytest.approx(np.array([[n / 15_625, -n] for n in kept]))
    assert "at least 3, in 2 gaps" in said


def test_a_pulled_cable_is_an_error_that_keeps_the_rest(run, line, tmp_path):
    line += [packet(0, 1) + packet(1, 2), OSError("gone")]
    assert "check its cable" in run(f"{RECORD} inmp441 -o take.csv --port any", 1).err
    assert len(rows_of(tmp_path / "take.csv")) == 3


def test_no_flipped_bit_gives_a_wrong_sample():
    sent = b"".join(packet(n, 100 + n) for n in range(6))
    for bit in range(8 * 12, 8 * 18):
        damaged = (int.from_bytes(sent, "little") ^ 1 << bit).to_bytes(len(sent), "little")
        found = packets.Unpacker(MICROPHONE)(damaged)
        assert [(n, sample[0] - 100) for n, sample in found] == [(n, n) for n in (0, 1, 3, 4, 5)]


def test_a_board_that_records_in_another_way_is_loaded_anew(run, line, tmp_path, monkeypatch):
    other = replace(MICROPHONE, rate_hz=8000)
    line += [packet(n, 7, other) for n in range(9)]
    assert "L/R" in run(f"{RECORD} inmp441 -o take.csv --port any --no-flash", 1).err
    assert not (tmp_path / "take.csv").exists()
    sent = [packet(n, 5) for n in range(9)]
    monkeypatch.setattr(record, "_load", lambda chip: line.extend(sent))
    run(f"{RECORD} inmp441 -o take.csv --port any --seconds 0.0003")
    assert [row[1] for row in rows_of(tmp_path / "take.csv")] == ["sound", *"55555"]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("adxl345 -o old.csv", "old.csv exists"),
        ("adxl345 -o new.csv --label =1+1", "spreadsheet"),
        ("adxl345 -o new.csv --seconds 0", "above 0"),
        ("adxl345 -o new.csv --simulate old.csv", "'y' of old.csv must hold counts"),
        ("mcp3202 -o new.csv --simulate old.csv", "not those of mcp3202"),
        ("inmp441 -o new.csv --baud 115200", "raise --baud"),
        ("adxl354 -o new.csv", "adxl345, inmp441, mcp3202"),
    ],
)
def test_a_bad_request_is_refused_and_loses_nothing(run, line, tmp_path, options, complaint):
    (tmp_path / "old.csv").write_text(text := "x,y,z\n1,0.5,3\n")
    assert complaint in run(f"{RECORD} {options}", 1).err
    assert [file.read_text() for file in tmp_path.iterdir()] == [text]
