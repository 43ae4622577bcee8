import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import plain_core
import pytest
from linting import lint
from plain_core import Plain

from gatewood.flows.errors import ToolError
from gatewood.flows.sim import simulators
from gatewood.flows.sim.simulators import default_simulator, ensure_simulator, find_simulator
from gatewood.flows.simulate import simulate


def program(path, script):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def bare_machine(tmp_path, monkeypatch):
    """Nothing is on PATH or in the cache. Returns where Icarus would go."""
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(simulators, "user_cache_path", lambda name: tmp_path / "a cache")
    return tmp_path / "a cache" / "simulators" / "icarus"


@pytest.mark.parametrize(
    ("script", "companions", "suits"),
    [
        ("echo Verilator 5.036 2025-04-27", ["make", "c++"], True),
        ("echo Verilator 5.006 2023-01-22", ["make", "c++"], False),
        ("echo Verilator 5.036 2025-04-27", ["make"], False),
        ("exit 1", ["make", "c++"], False),
    ],
)
def test_only_a_usable_verilator_is_taken(bare_machine, tmp_path, script, companions, suits):
    for name in ["verilator", *companions]:
        program(tmp_path / "bin" / name, script)
    assert (find_simulator("verilator") is not None) == suits


def test_a_failed_fetch_leaves_nothing_and_two_at_once_fetch_once(
    bare_machine, tmp_path, monkeypatch
):
    installing = f"echo >> '{tmp_path}/count'; {shutil.which('mkdir', path=os.defpath)} simulator"
    monkeypatch.setattr(sys, "executable", program(tmp_path / "fetch", f"{installing}; exit 1"))
    with pytest.raises(ToolError, match=r"check the network.*iverilog 11 or later"):
        ensure_simulator("icarus")
    assert [path.name for path in bare_machine.parent.iterdir() if path.is_dir()] == []

    # A fetch that was killed outright leaves this.
    (bare_machine.with_suffix(".partial") / "simulator" / "half").mkdir(parents=True)
    program(tmp_path / "fetch", f"{installing}; {shutil.which('sleep', path=os.defpath)} 0.3")
    with ThreadPoolExecutor() as pool:
        homes = {simulator.home for simulator in pool.map(ensure_simulator, ["icarus"] * 3)}
    assert homes == {bare_machine}
    assert list(bare_machine.iterdir()) == []
    assert (tmp_path / "count").read_text() == "\n\n"


def test_on_arm_the_simulator_that_can_be_had_is_taken(bare_machine, tmp_path, monkeypatch):
    monkeypatch.setattr(simulators.platform, "machine", lambda: "aarch64")
    monkeypatch.setattr(sys, "executable", program(tmp_path / "fetch", "exit 3"))
    with pytest.raises(ToolError, match=r"on aarch64; .*apt install iverilog"):
        default_simulator("icarus")

    mkdir = shutil.which("mkdir", path=os.defpath)
    program(tmp_path / "fetch", f'case "$4" in iverilog*) exit 3;; esac; {mkdir} simulator')
    assert default_simulator("icarus").name == "verilator"
    program(tmp_path / "fetch", "exit 1")
    assert default_simulator("icarus").name == "verilator"

    for name in ("iverilog", "vvp"):
        program(tmp_path / "bin" / name, "echo Icarus Verilog version 12.0")
    assert default_simulator("icarus").name == "icarus"


def test_a_fetched_icarus_runs_from_a_path_with_a_space(tmp_path, monkeypatch):
    home = ensure_simulator("icarus").home
    if home is None:
        pytest.skip("Icarus is on PATH, so none was fetched")
    shutil.copytree(home, tmp_path / "a cache/simulators/icarus", symlinks=True)
    monkeypatch.setattr(simulators, "user_cache_path", lambda name: tmp_path / "a cache")
    plain_core.register(monkeypatch)
    assert simulate(Plain(), Plain().inputs(3))["words"]["rows"] == 3


def test_lint_tells_clean_from_not(tmp_path):
    source = tmp_path / "a folder" / "wires.v"
    source.parent.mkdir()
    for width, finding in [(2, ""), (3, "WIDTHEXPAND")]:
        source.write_text(
            f"module wires(input [1:0] a, output [{width - 1}:0] b);\nassign b = a;\nendmodule\n"
        )
        report = lint(source)
        assert finding in report and bool(report) == bool(finding)
