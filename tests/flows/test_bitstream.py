import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from builds import forest_build
from random_models import random_forest

from gatewood.boards.board import load_board
from gatewood.flows.bitstream import build_bitstream
from gatewood.flows.build import project, routing
from gatewood.flows.build.project import Placement, Project
from gatewood.flows.errors import FitError, ToolError
from gatewood.models.errors import InputError
from gatewood.models.modelfile import save_model
from gatewood.models.ownership import CHECKSUMS
from gatewood.rtl.core import CoreOptions


def build(folder, board="icestick", mhz=None, **settings):
    options = CoreOptions(board=load_board(board), mhz=mhz)
    return build_bitstream(random_forest(1), options, folder, **settings)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize(
    ("board", "preamble"), [("icebreaker", "7eaa997e"), ("ulx3s-85f", "ffffbdb3")]
)
def test_each_family_builds_and_meets_timing(board, preamble):
    folder = forest_build(board)
    report = json.loads((folder / "report.json").read_text())
    assert bytes.fromhex(preamble) in (folder / report["bitstream"]).read_bytes()[:100]
    assert report["clock"]["reached_mhz"] >= report["clock"]["asked_mhz"]
    assert report["clock"]["asked_mhz"] == load_board(board).clock_hz / 1e6
    assert 100 < report["resources"]["luts"]["used"] < report["resources"]["luts"]["available"]
    assert report["tools"]["yosys"].startswith("0.")


def test_command_gives_the_same_files_from_an_awkward_folder_with_no_venv_on_path(tmp_path):
    (folder := tmp_path / "a $folder's name").mkdir()
    save_model(random_forest(1), folder / "my model")
    shutil.copytree(forest_build("ulx3s-85f"), folder / "the build")
    variables = os.environ | {"PATH": os.defpath, "TMPDIR": str(folder), "MAKEFLAGS": "-n"}
    command = ["bitstream", "my model", "--board", "icebreaker", "-o", "the build"]
    subprocess.run(
        [sys.executable, "-m", "gatewood", *command], cwd=folder, env=variables, check=True
    )
    first, second = contents(forest_build("icebreaker")), contents(folder / "the build")
    # The logs differ, and so does the list of checksums that has theirs.
    assert all(
        first[name] == second[name] for name in first if not name.endswith((".log", CHECKSUMS))
    )
    assert "gatewood.bit" not in second
    assert sorted(file.name for file in folder.iterdir()) == ["my model", "the build"]


@pytest.mark.parametrize(("board", "mhz"), [("icebreaker", 24), ("colorlight-i5", 60)])
def test_nextpnr_derives_the_asked_clock_from_the_pll(tmp_path, board, mhz):
    report = build(tmp_path, board, mhz)
    log = (tmp_path / "next.log").read_text()
    derived = re.search(r"Derived frequency constraint of ([\d.]+)", log)
    assert float(derived[1]) == report["clock"]["asked_mhz"] == mhz


def test_missed_timing_gives_the_numbers_and_keeps_the_earlier_build(tmp_path):
    shutil.copytree(forest_build("icebreaker"), tmp_path, dirs_exist_ok=True)
    before = contents(tmp_path)
    with pytest.raises(FitError, match=r"(?s)reached \d+\.\d of 240 MHz.*--mhz.*earlier build"):
        build(tmp_path, "upduino", 240)
    after = contents(tmp_path)
    assert b"Max frequency" in after.pop("failure.log")
    assert json.loads(after.pop(CHECKSUMS)).items() > json.loads(before.pop(CHECKSUMS)).items()
    assert after == before


def test_design_too_large_gives_the_numbers_and_no_bitstream(tmp_path):
    # A sample of 1,200 bits: its registers fit on their own, but not beside the link.
    model = random_forest(1, fields=100, width=12)
    with pytest.raises(FitError, match=r"does not fit icestick: it needs [\d,]+ .* of 1,280"):
        build_bitstream(model, CoreOptions(board=load_board("icestick")), tmp_path)
    assert [file.name for file in tmp_path.glob("[!.]*")] == ["failure.log"]


def test_time_limit_ends_place_and_route(tmp_path):
    with pytest.raises(FitError, match=r"not placed and routed in 0\.1 s; raise --time-limit"):
        build(tmp_path, time_limit=0.1)
    assert [file.name for file in tmp_path.glob("[!.]*")] == ["failure.log"]


def test_wrong_pin_blames_the_board_file_and_not_the_size(tmp_path):
    (file := tmp_path / "mine.toml").write_text('extends = "icestick"\nrx_pin = "999"')
    with pytest.raises(ToolError, match=r"(?s)999.*board file of mine"):
        build(tmp_path, file)


def test_other_seeds_are_tried_until_one_meets_timing(tmp_path, monkeypatch):
    real, failures = Project.place_and_route, {1: None, 2: 11.5}

    def place_and_route(project, seed, timeout):
        if seed == 3:
            assert timeout <= 50
            raise subprocess.TimeoutExpired("nextpnr", timeout)
        if seed in failures:
            return Placement(Counter(), failures[seed])
        return real(project, seed, timeout)

    monkeypatch.setattr(Project, "place_and_route", place_and_route)
    assert build(tmp_path, "icebreaker", time_limit=100)["seed"] == 4
    first_seed = contents(forest_build("icebreaker"))["gatewood.bin"]
    assert contents(tmp_path)["gatewood.bin"] != first_seed


def test_a_design_that_stalls_the_router_in_every_way_is_too_large(tmp_path, monkeypatch):
    monkeypatch.setattr(routing, "FIRST_JUDGED_PASS", 2)
    monkeypatch.setattr(routing, "TAIL", 10_000)
    with pytest.raises(FitError, match="needs more wires than the chip has; train a smaller"):
        build(tmp_path, verify=False)


def test_a_stuck_router_tries_again_with_no_empty_cells_to_pass_through(tmp_path, monkeypatch):
    monkeypatch.setattr(routing, "FEW_WIRES", 10_000)
    monkeypatch.setattr(project, "STUCK_PASSES", 0)
    report = build(tmp_path, "icebreaker", verify=False)
    usual = json.loads((forest_build("icebreaker") / "report.json").read_text())
    assert (report["seed"], report["resources"]) == (usual["seed"], usual["resources"])
    cells = re.findall(r"ICESTORM_LC: +(\d+)/", (tmp_path / "next.log").read_text())
    assert int(cells[-1]) > int(cells[0]) and int(cells[-1]) % 8 == 0


def test_native_takes_the_tools_on_path(tmp_path, monkeypatch):
    (programs := tmp_path / "bin").mkdir()
    (programs / "make").symlink_to(shutil.which("make"))
    monkeypatch.setenv("PATH", str(programs))
    with pytest.raises(ToolError, match=r"not on PATH; install it, or leave out --native"):
        build(tmp_path, native=True)

    for tool in ("yosys", "nextpnr-ice40", "icepack"):
        real = Path(sys.executable).with_name(f"yowasp-{tool}")
        script = f'#!/bin/sh\necho {tool} >> "{tmp_path}/calls"\nexec "{real}" "$@"\n'
        (programs / tool).write_text(script)
        (programs / tool).chmod(0o755)
    assert build(tmp_path, native=True)["native"]
    assert (tmp_path / "calls").read_text().split()[-4:] == [
        "yosys",
        *["nextpnr-ice40"] * 2,
        "icepack",
    ]


def test_bad_requests_are_refused_before_any_tool_runs(tmp_path):
    with pytest.raises(InputError, match="--board"):
        build_bitstream(random_forest(1), CoreOptions(), tmp_path)
    with pytest.raises(InputError, match="cannot make 7000000 baud"):
        build(tmp_path, baud=7_000_000)
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="is a file"):
        build(tmp_path / "file")
