"""The real driver on real pseudo-terminals: against the emulator, and against silence."""

import ctypes
import os
import select
import struct
import subprocess
import sys
import termios
import threading
import time
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
import serial
from emulators import PATIENT, emulator
from paper_board import BITS, HASH, PaperBoard
from plain_core import Plain
from random_memories import random_memory
from random_models import random_forest
from serial.tools.list_ports_common import ListPortInfo

from gatewood.boards import driver, protocol, spidev
from gatewood.boards.board import load_board
from gatewood.boards.driver import Device, find_port
from gatewood.boards.session import LinkError, SilenceError
from gatewood.cli import main
from gatewood.models.encoding.words import random_words
from gatewood.models.errors import InputError
from gatewood.models.modelfile import save_model

FOREST = random_forest(5)
ROWS = pd.DataFrame(
    np.random.default_rng(0).integers(0, 16, (800, 6)), None, FOREST.encoder.columns
)


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    with emulator(FOREST, tmp_path_factory.mktemp("emulator")) as (_, name):
        yield name


@pytest.fixture
def terminal():
    """A port with nothing behind it but this test."""
    near, far = os.openpty()
    yield near, os.ttyname(far)
    os.close(near)
    os.close(far)


def test_predict_gives_the_golden_answers(port):
    with Device(FOREST, port, timeout=PATIENT) as device:
        assert device.predict(ROWS).tolist() == FOREST.predict(ROWS).tolist()
        assert device.evaluate(np.zeros((0, 3), np.uint8)).shape == (0, 1)
        with pytest.raises(InputError, match="shape"):
            device.evaluate(np.zeros((2, 9), np.uint8))


def test_run_prints_one_answer_a_line(port, tmp_path, capsys):
    save_model(FOREST, tmp_path / "model")
    ROWS[:30].to_csv(tmp_path / "rows.csv", index=False)
    files = str(tmp_path / "model"), str(tmp_path / "rows.csv")
    assert main(["run", *files, "--port", port, "--timeout", str(PATIENT)]) == 0
    assert capsys.readouterr().out.split() == [str(answer) for answer in FOREST.predict(ROWS[:30])]


def test_another_model_is_refused_and_the_port_is_let_go(port):
    with pytest.raises(LinkError, match="the board holds the model"):
        Device(random_forest(6), port, timeout=PATIENT)
    with Device(FOREST, port, timeout=PATIENT), pytest.raises(LinkError, match="another program"):
        Device(FOREST, port)


def test_the_host_after_one_that_died_in_mid_frame(port):
    with serial.Serial(port) as dying:
        dying.write(protocol.frame(bytes(900))[:-1] + bytes([protocol.ESCAPE]))
        assert dying.read(5)
    with Device(FOREST, port, timeout=PATIENT) as device:
        assert device.predict(ROWS[:9]).tolist() == FOREST.predict(ROWS[:9]).tolist()


def test_a_memory_under_icarus_and_the_emulators_end(tmp_path):
    memory = random_memory(1, units=8)
    cues = np.random.default_rng(0).choice([0, 1, np.nan], (3, 8))
    with emulator(memory, tmp_path, "--sim", "icarus", "--baud", "3000000") as (process, name):
        device = Device(memory, name, 3_000_000, timeout=PATIENT)
        assert np.array_equal(device.predict(cues), memory.predict(cues))
    assert process.returncode == 0
    assert not list((tmp_path / "temporary").iterdir())
    with device, pytest.raises(LinkError, match=f"lost {name}"):
        device.predict(cues)


def test_silence_times_out_and_says_what_to_check(terminal):
    with pytest.raises(SilenceError, match=r"nothing came\. Check .*flashed.*--baud"):
        Device(FOREST, terminal[1], timeout=0.3)


def test_endless_chatter_times_out_too(terminal):
    done = threading.Event()

    def chatter():
        while not done.is_set():
            os.write(terminal[0], b"login: " + protocol.MARKER)
            time.sleep(0.01)

    thread = threading.Thread(target=chatter)
    thread.start()
    try:
        with pytest.raises(SilenceError, match="only noise came"):
            Device(FOREST, terminal[1], timeout=0.5)
    finally:
        done.set()
        thread.join()


def test_what_is_not_a_port(tmp_path):
    with pytest.raises(LinkError, match="no such port"):
        Device(FOREST, tmp_path / "ttyUSB0")
    (tmp_path / "file").touch()
    with pytest.raises(LinkError, match="check --port"):
        Device(FOREST, tmp_path / "file")


def usb(name, product, location, vendor=0x0403, serial_number=None):
    port = ListPortInfo(name, skip_link_detection=True)
    port.vid, port.pid, port.location, port.serial_number = vendor, product, location, serial_number
    return port


def test_ports_are_found_by_usb_id(monkeypatch):
    ports = [usb("modem", 0x1234, "1-1", vendor=0x1111), usb("built-in", None, None, vendor=None)]
    monkeypatch.setattr(driver, "comports", lambda: ports)
    with pytest.raises(LinkError, match=r"--port \(USB ports here: modem\)"):
        find_port()
    ports += [usb("programmer", 0x6010, "1-2:1.0"), usb("uart", 0x6010, "1-2:1.1")]
    assert find_port() == find_port(load_board("icebreaker")) == "uart"
    ports.append(usb("ulx3s", 0x6015, "1-3"))
    assert find_port(load_board("ulx3s-85f")) == "ulx3s"
    with pytest.raises(LinkError, match="uart or ulx3s"):
        find_port()
    with pytest.raises(LinkError, match="orangecrab"):
        find_port(load_board("orangecrab-25f"))


@pytest.mark.parametrize(
    "ports",
    [
        [usb("cu.usbserial-14101", 0x6010, "20-1"), usb("cu.usbserial-14100", 0x6010, "20-1")],
        [usb("COM3", 0x6010, None, 0x0403, "ib12B"), usb("COM9", 0x6010, None, 0x0403, "ib12A")],
        [usb("cu.usbserial-14101", 0x6010, "20-1")],
        [usb("ttyUSB1", 0x6010, "1-2:1.1")],
    ],
    ids=["macOS", "Windows", "macOS, one channel", "Linux, one channel"],
)
def test_the_second_channel_is_found_on_each_system(monkeypatch, ports):
    monkeypatch.setattr(driver, "comports", lambda: ports)
    assert find_port() == ports[0].device


def test_two_boards_on_macos_are_a_choice(monkeypatch):
    ports = [usb(f"{hub}{channel}", 0x6010, f"20-{hub}") for hub in "12" for channel in "01"]
    monkeypatch.setattr(driver, "comports", lambda: ports)
    with pytest.raises(LinkError, match="on 11 or 21;"):
        find_port()


ECHO = Plain(BITS, BITS)


@pytest.fixture
def paper(monkeypatch):
    monkeypatch.setattr(driver, "fingerprint", lambda model: HASH.hex())
    return PaperBoard()


@contextmanager
def hearing_only(baud, board, near):
    """Serves `board` on a pseudo-terminal, while the host's end is set to `baud`."""
    done = threading.Event()

    def serve():
        while not done.is_set():
            if select.select([near], [], [], 0.01)[0]:
                content = os.read(near, 4096)
                if termios.tcgetattr(near)[5] == getattr(termios, f"B{baud}"):
                    board.write(content)
                    os.write(near, board.read())

    thread = threading.Thread(target=serve)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@pytest.mark.parametrize(
    ("baud", "board"), [(1_000_000, "orangecrab-25f"), (921_600, None), (115_200, None)]
)
def test_a_board_built_at_any_default_rate_answers(paper, terminal, monkeypatch, baud, board):
    monkeypatch.setattr(driver._SerialLine, "latency", 1)
    inputs = random_words(20, BITS, np.random.default_rng(0))
    with hearing_only(baud, paper, terminal[0]):
        with Device(ECHO, terminal[1], board=board and load_board(board)) as device:
            assert device.baud == baud
            assert np.array_equal(device.evaluate(inputs), inputs)
        with pytest.raises(SilenceError, match="at 9600 baud"):
            Device(ECHO, terminal[1], 9600, timeout=0.1)


class Bridge(serial.SerialBase):
    """A port that loses what it cannot hold, and on which replies come as requests go."""

    board, held, lost = None, b"", 0

    def open(self):
        self.levels_at_opening = self.dtr, self.rts

    def close(self):
        pass

    def write(self, content):
        self.board.write(content)
        self.held += self.board.read()
        self.lost += len(self.held[4096:])
        self.held = self.held[:4096]

    @property
    def in_waiting(self):
        return len(self.held)

    def read(self, size):
        content, self.held = self.held[:size], self.held[size:]
        return content


@pytest.fixture
def bridged(paper, monkeypatch):
    monkeypatch.setattr(Bridge, "board", paper)
    monkeypatch.setattr(serial, "Serial", Bridge)
    return Device(ECHO, "bridge")


def test_the_port_is_opened_with_dtr_and_rts_off(bridged):
    assert bridged._line.serial.levels_at_opening == (False, False)


def test_replies_are_read_while_requests_are_written(bridged):
    inputs = random_words(4000, BITS, np.random.default_rng(0))
    assert np.array_equal(bridged.evaluate(inputs), inputs)
    assert bridged._line.serial.lost == 0


def test_a_board_on_a_linux_spi_bus(paper, tmp_path, monkeypatch):
    def ioctl(file, request, argument):
        """The kernel's side of linux/spi/spidev.h, with the board behind it."""
        if request == spidev.MESSAGE:
            sent, received, length, hz = struct.unpack_from("QQII", argument)
            assert (len(argument), hz) == (32, 1_000_000) and length <= 4096
            paper.write(ctypes.string_at(sent, length))
            miso.extend(paper.read().replace(b"\x7e", b"\x7e\x7e").replace(b"\xff", b"\x7e\xff"))
            ctypes.memmove(received, bytes(miso[:length]).ljust(length, b"\xff"), length)
            del miso[:length]

    miso, inputs = bytearray(), random_words(2000, BITS, np.random.default_rng(0))
    monkeypatch.setattr(spidev.fcntl, "ioctl", ioctl)
    (tmp_path / "spidev0.0").touch()
    with Device(ECHO, tmp_path / "spidev0.0") as device:
        assert np.array_equal(device.evaluate(inputs), inputs)
        with pytest.raises(LinkError, match="not reloadable"):
            device.load(ECHO)
        with pytest.raises(InputError, match="takes no threshold"):
            device.threshold = 1


def test_the_driver_needs_nothing_that_windows_lacks():
    """pyserial itself takes another back end there, so it is loaded first."""
    script = """
import os, signal, sys, serial.tools.list_ports
for module in ("fcntl", "termios", "tty", "pty", "pwd", "grp", "resource"):
    sys.modules[module] = None
del signal.SIGHUP, signal.SIGKILL, os.killpg, os.openpty
from gatewood import Device
"""
    subprocess.run([sys.executable, "-c", script], check=True)
