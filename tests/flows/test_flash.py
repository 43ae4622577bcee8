"""Flashing, with a script in the programmer's place and the emulator in the board's."""

import errno
import os
import shlex
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
import serial
from builds import forest_build
from random_models import random_forest

from gatewood.boards import driver
from gatewood.boards.board import load_board
from gatewood.boards.driver import Device
from gatewood.cli import main
from gatewood.flows import flash as flashing
from gatewood.flows.errors import ToolError
from gatewood.flows.flash import flash
from gatewood.models.errors import GatewoodError, InputError
from gatewood.models.faults.checks import directed_checks
from gatewood.models.modelfile import save_model


@pytest.fixture(autouse=True)
def programmer(tmp_path, monkeypatch):
    """Hides any real programmer and board. The script logs its arguments to `calls`."""
    script, calls = tmp_path / "openFPGALoader", tmp_path / "calls"

    def say(text, status):
        lines = [f'printf "%s\\n" "$@" > "{calls}"', f"echo {shlex.quote(text)}", f"exit {status}"]
        script.write_text("\n".join(["#!/bin/sh", *lines]))
        script.chmod(0o755)

    say("Done", 0)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(flashing, "comports", list)
    monkeypatch.setattr(driver, "comports", list)
    return SimpleNamespace(say=say, calls=calls)


@pytest.fixture(scope="module")
def emulated_port():
    model = forest_build("icebreaker") / "gatewood.model"
    command = [sys.executable, "-m", "gatewood", "emulate", model, "--board", "icebreaker"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as emulator:
        try:
            yield emulator.stdout.readline().strip()
        finally:
            emulator.terminate()


def test_flash_runs_the_programmer_and_checks_the_board(programmer, emulated_port, capsys):
    folder = forest_build("icebreaker")
    assert main(["flash", str(folder), "--port", emulated_port]) == 0
    arguments = ["--board", "ice40_generic", "--write-flash", "--verify", f"{folder}/gatewood.bin"]
    assert programmer.calls.read_text().splitlines() == arguments
    messages = capsys.readouterr().err
    assert "the flash of icebreaker, the only way" in messages
    assert "answered all" in messages and "single faults" in messages


def test_one_wrong_answer_fails_the_check(emulated_port, monkeypatch):
    real = Device.evaluate

    def evaluate(device, inputs):
        answers = real(device, inputs).copy()
        answers[-1, 0] ^= 1
        return answers

    monkeypatch.setattr(Device, "evaluate", evaluate)
    with pytest.raises(GatewoodError, match="gave 1 wrong answers"):
        flash(forest_build("icebreaker"), port=emulated_port)


@pytest.mark.parametrize(
    ("options", "argument", "message"),
    [([], "--write-sram", "volatile"), (["--persist"], "--write-flash", "the flash of")],
)
def test_dry_run_says_which_memory_and_runs_nothing(programmer, capsys, options, argument, message):
    folder = forest_build("ulx3s-85f")
    assert main(["flash", str(folder), "--dry-run", *options]) == 0
    output = capsys.readouterr()
    command = shlex.split(output.out)
    assert command[:4] == ["openFPGALoader", "--board", "ulx3s", argument]
    assert command[-1] == f"{folder}/gatewood.bit"
    assert message in output.err
    assert not programmer.calls.exists()


@pytest.mark.parametrize(
    ("said", "status", "remedy"),
    [
        ("unable to open ftdi device: -3 (device not found)", 1, "plug it in"),
        ("unable to open ftdi device: -4 (usb_open() failed)", 1, "plugdev"),
        ("unable to open ftdi device: -5 (unable to claim usb device)", 1, "another program"),
        ("DFU init failed with: No DFU compatible device found", 1, "plug it in"),
        ("mismatch between target's idcode and bitstream idcode", 1, "the right --board"),
        ("Wait for CDONE FAIL", 0, "did not take the bitstream"),
        ("Reset and Wait for CDONE:\nFail" + "\nmore" * 9, 0, "(?s)did not take.*CDONE:\nFail\n"),
        ("Verification failed at 256", 0, "did not take the bitstream"),
    ],
)
def test_each_failure_of_the_programmer_gets_its_remedy(programmer, said, status, remedy):
    programmer.say(said, status)
    with pytest.raises(ToolError, match=remedy):
        flash(forest_build("icebreaker"))


def test_an_orangecrab_s_owner_gets_the_rule_for_its_bootloader(programmer):
    programmer.say("DFU init failed with: No DFU compatible device found", 1)
    board = load_board("orangecrab-85f")
    with pytest.raises(ToolError, match=r'ATTRS{idProduct}=="5af0".*/etc/udev/rules.d/'):
        flashing._program(["openFPGALoader", *board.flash_arguments], board)
    with pytest.raises(ToolError, match=r"99-openfpgaloader\.rules"):
        flash(forest_build("icebreaker"))


def test_a_port_that_is_not_yet_permitted_is_tried_again(emulated_port, monkeypatch):
    refusals, real = [errno.EACCES, errno.EACCES, errno.ENOENT], serial.Serial.open

    def open_port(port):
        if refusals:
            raise serial.SerialException(refusals.pop(), "refused")
        real(port)

    monkeypatch.setattr(serial.Serial, "open", open_port)
    flash(forest_build("icebreaker"), port=emulated_port)
    assert not refusals
    refusals += [errno.EACCES] * 100
    monkeypatch.setattr(flashing, "PORT_SECONDS", 0.2)
    with pytest.raises(GatewoodError, match="permission denied"):
        flash(forest_build("icebreaker"), port=emulated_port)


def test_the_best_directed_words_go_first_and_as_many_as_time_allows(emulated_port, monkeypatch):
    sent, real = [], Device.evaluate
    monkeypatch.setattr(Device, "evaluate", lambda self, w: sent.append(w) or real(self, w))
    monkeypatch.setattr(flashing, "CHECK_SECONDS", 0.0002)
    flash(forest_build("icebreaker"), port=emulated_port)
    best = directed_checks(random_forest(1)).words
    assert 1 < len(sent[0]) < len(best)
    assert sent[0].tolist() == best[: len(sent[0])].tolist()


def test_missing_programmer_gets_its_remedy(monkeypatch):
    folder = forest_build("icebreaker")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ToolError, match="apt install openfpgaloader"):
        flash(folder)


def test_build_for_another_board_is_refused(programmer, monkeypatch):
    folder = forest_build("icebreaker")
    with pytest.raises(InputError, match="built for icebreaker"):
        flash(folder, board=load_board("upduino"))
    icestick = SimpleNamespace(vid=0x0403, pid=0x6010, product="Lattice FTUSB Interface Cable")
    monkeypatch.setattr(flashing, "comports", lambda: [icestick])
    with pytest.raises(InputError, match="attached 'Lattice FTUSB"):
        flash(folder)
    assert not programmer.calls.exists()


@pytest.mark.parametrize(
    ("harm", "complaint"),
    [
        (lambda build: (build / "gatewood.bin").write_bytes(b"other"), "not the file that was"),
        (lambda build: save_model(random_forest(2), build / "gatewood.model"), "not the file"),
        (lambda build: (build / "gatewood.bin").unlink(), "gatewood.bin is missing"),
        (lambda build: (build / "report.json").write_text("[1]"), "report.json is damaged"),
        (lambda build: (build / "report.json").unlink(), "not a folder with a report.json"),
    ],
)
def test_changed_build_is_refused(programmer, tmp_path, harm, complaint):
    harm(shutil.copytree(forest_build("icebreaker"), tmp_path / "build"))
    with pytest.raises(InputError, match=complaint):
        flash(tmp_path / "build")
    assert not programmer.calls.exists()
