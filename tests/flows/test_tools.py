import os
import signal
import subprocess
import sys
from select import select

import pytest
from random_models import random_forest

from gatewood.boards.board import load_board
from gatewood.flows.bitstream import build_bitstream
from gatewood.flows.errors import ToolError
from gatewood.flows.tools import run_program, run_yosys
from gatewood.rtl.core import CoreOptions

# The tool and its child hold a named pipe open for as long as they live, and print nothing more.
TOOL = ["sh", "-c", "exec 3>pipe; sleep 60 & echo started; echo started >&3; wait"]


@pytest.fixture
def pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb", 0) as file:
        yield file


def next_from(pipe):
    """Empty once no process holds the pipe."""
    assert select([pipe], [], [], 30)[0]
    return pipe.read(100)


def assert_all_ended(pipe):
    assert next_from(pipe) == b"" or next_from(pipe) == b""


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_tools_end_with_a_script_that_handles_no_signal(tmp_path, pipe, ending):
    script = f"from gatewood.flows.tools import run_program; run_program({TOOL}, '.')"
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) as python:
        assert next_from(pipe) == b"started\n"
        python.send_signal(ending)
    assert python.returncode == -ending
    assert next_from(pipe) == b""


def test_no_child_of_a_tool_outlives_a_time_out(tmp_path, pipe):
    with pytest.raises(subprocess.TimeoutExpired):
        run_program(TOOL, tmp_path, timeout=1)
    assert_all_ended(pipe)


def test_a_reader_of_the_output_can_end_a_tool(tmp_path, pipe):
    with pytest.raises(ValueError, match="started"):
        run_program(TOOL, tmp_path, on_line=int)
    assert_all_ended(pipe)


def test_output_and_status_come_back(tmp_path):
    result = run_program(["sh", "-c", "echo one; echo two >&2; exit 3"], tmp_path, timeout=60)
    assert (result.returncode, result.stdout) == (3, "one\ntwo\n")


def test_on_windows_yosys_runs_and_the_rest_points_to_wsl(tmp_path, monkeypatch):
    options = CoreOptions(board=load_board("icestick"))
    monkeypatch.setattr(sys, "platform", "win32")
    run_yosys(["tee -o said log hello"], tmp_path)
    assert "hello" in (tmp_path / "said").read_text()
    with pytest.raises(ToolError, match="WSL"):
        run_program(["true"], tmp_path)
    with pytest.raises(ToolError, match="WSL"):
        build_bitstream(random_forest(1), options, tmp_path)
