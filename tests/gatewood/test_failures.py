"""A command that is stopped, or finds no room, leaves earlier outputs and no tool running."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path
from select import select
from unittest.mock import ANY

import pytest

from gatewood.models.errors import InputError
from gatewood.models.files import staged_folder
from gatewood.models.ownership import CHECKSUMS

MODEL = Path(__file__).parents[1] / "released" / "v1-aln.model"
# The tool and its child hold a pipe open for as long as they live.
WAITING_COMMAND = """
import sys
from gatewood.cli import main
from gatewood.commands import boards
from gatewood.flows.tools import run_program

boards.run = lambda args: run_program(["sh", "-c", "exec >pipe; echo $$; sleep 60 & wait"], ".")
sys.exit(main(["boards"]))
"""


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_tools_too(tmp_path, ending):
    os.mkfifo(tmp_path / "pipe")
    with (
        subprocess.Popen(
            [sys.executable, "-c", WAITING_COMMAND],
            cwd=tmp_path,
            stderr=subprocess.PIPE,
            text=True,
            # A test run in the background may have inherited an order to ignore it.
            preexec_fn=lambda: signal.signal(ending, signal.SIG_DFL),
        ) as command,
        (tmp_path / "pipe").open() as pipe,
    ):
        assert pipe.readline().strip().isdecimal()
        command.send_signal(ending)
        assert command.stderr.read() == "gatewood: interrupted\n"
        assert select([pipe], [], [], 30)[0]
        assert pipe.read() == ""
    assert command.returncode == 130


def test_a_full_disk_keeps_the_earlier_files(tmp_path):
    with staged_folder(tmp_path) as stage:
        for name in "gatewood_core.v", "manifest.json":
            (stage / name).write_text("earlier")
    before = contents(tmp_path)
    result = subprocess.run(
        [sys.executable, "-B", "-m", "gatewood", "rtl", MODEL, "-o", tmp_path],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert result.returncode == 1
    assert "File too large" in result.stderr
    assert "Traceback" not in result.stderr
    assert contents(tmp_path) == before


def test_ctrl_c_between_two_moves_leaves_no_mixture(tmp_path, monkeypatch):
    replace = Path.replace

    def interrupted(file, destination):
        monkeypatch.undo()
        replace(file, destination)
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt), staged_folder(tmp_path) as stage:
        for name in "ab":
            (stage / name).write_text("new")
    assert contents(tmp_path) == {"a": b"new", "b": b"new", CHECKSUMS: ANY}


def test_nothing_moves_if_a_folder_is_in_the_way(tmp_path):
    (tmp_path / "b").mkdir()
    with pytest.raises(InputError, match="not an ordinary file"), staged_folder(tmp_path) as stage:
        for name in "ab":
            (stage / name).write_text("new")
    assert contents(tmp_path) == {"b": False}
