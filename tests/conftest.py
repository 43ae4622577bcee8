import os
import shlex
import shutil

import pytest
from hypothesis import settings

from gatewood.cli import main
from gatewood.flows.sim.simulators import ensure_simulator
from gatewood.kinds import Kind

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--seeds",
        type=int,
        metavar="N",
        help="run each test N times, and give whatever it trains other seeds each time",
    )


def pytest_generate_tests(metafunc):
    if count := metafunc.config.getoption("seeds"):
        metafunc.parametrize("seed_round", range(count), indirect=True, ids="round{}".format)


@pytest.fixture(scope="module", autouse=True)
def seed_round(request):
    """Moves every trainer's seed. A fixture that trains asks for this, to be made anew each round.

    A seed gives another model on another processor, so a test must not depend on a lucky one.
    """
    shift, configure = 1000 * getattr(request, "param", 0), Kind.configure

    def shifted(kind, seed=None, **given):
        return configure(kind, seed=(seed or 0) + shift, **given)

    with pytest.MonkeyPatch.context() as patch:
        if shift:
            patch.setattr(Kind, "configure", shifted)
        yield


@pytest.fixture
def run(capsys):
    """Runs a command line, checks its exit status, and gives what it printed."""

    def run(line, status=0):
        capsys.readouterr()
        assert main(line.split()) == status, capsys.readouterr().err
        return capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def debian_program():
    """Finds a program from a Debian package. Under `.ci/run`, a missing one is a failure."""

    def find(name):
        if path := shutil.which(name):
            return path
        give_up = pytest.fail if os.environ.get("GATEWOOD_REQUIRE_PROGRAMS") else pytest.skip
        return give_up(f"{name} is not installed")

    return find


@pytest.fixture
def icarus_on_path(tmp_path_factory, monkeypatch):
    """For the tools of other people, which know nothing of the Icarus that Gatewood fetched."""
    if home := ensure_simulator("icarus").home:
        folder = tmp_path_factory.mktemp("bin")
        commands = {
            "iverilog": [home / "bin/iverilog", "-B", home / "lib/ivl"],
            "vvp": [home / "bin/vvp"],
        }
        for name, command in commands.items():
            (folder / name).write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
            (folder / name).chmod(0o755)
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
