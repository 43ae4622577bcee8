"""The real driver on real pseudo-terminals: against the emulator, and against silence."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import serial
from random_memories import random_memory
from random_models import random_forest

from gatewood.boards import driver, protocol
from gatewood.boards.board import load_board
from gatewood.boards.driver import Device, find_port
from gatewood.boards.session import LinkError, SilenceError
from gatewood.cli import main
from gatewood.models.errors import InputError
from gatewood.models.modelfile import save_model

FOREST = random_forest(5)
ROWS = pd.DataFrame(
    np.random.default_rng(0).integers(0, 16, (800, 6)), None, FOREST.encoder.columns
)
PATIENT = 60


@contextmanager
def emulator(model, folder, *arguments):
    save_model(model, folder / "model")
    (folder / "temporary").mkdir()
    command = [sys.executable, "-m", "gatewood", "emulate", "model", "--board", "icebreaker"]
    variables = os.environ | {"TMPDIR": str(folder / "temporary")}
    with subprocess.Popen(
        [*command, *arguments], cwd=folder, env=variables, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.send_signal(signal.SIGTERM)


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


def test_ports_are_found_by_usb_id(monkeypatch):
    def usb(name, product, location, vendor=0x0403):
        return SimpleNamespace(device=name, vid=vendor, pid=product, location=location)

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
