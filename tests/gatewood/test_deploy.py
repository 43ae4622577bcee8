"""`deploy` leaves a build and its page together, or leaves the folder as it was."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from pages import read_page

from gatewood import CoreOptions, deploy, deployment, load_board, load_model, write_report
from gatewood.cli import main
from gatewood.flows import bitstream
from gatewood.flows.build.folder import read_build
from gatewood.flows.errors import ToolError
from gatewood.kinds.aln import fit as forests
from gatewood.models.ownership import CHECKSUMS

OPTIONS = CoreOptions(board=load_board("icestick"))


@pytest.fixture(scope="module")
def deployed(tmp_path_factory):
    """A folder with a table of a quantity, and its build."""
    folder = tmp_path_factory.mktemp("deployed")
    width, height = np.random.default_rng(0).uniform(1, 3, (2, 300))
    table = pd.DataFrame({"width": width, "height": height, "area": width * height})
    table.to_csv(folder / "areas.csv", index=False)
    arguments = ["deploy", folder / "areas.csv", "--board", "icestick", "--luts", 80]
    assert main([*map(str, arguments), "-o", str(folder / "build")]) == 0
    return folder


@pytest.fixture
def folder(deployed, tmp_path, monkeypatch):
    """A copy of the build. Building into it again skips the tools, and takes their old files."""
    old = read_build(deployed / "build")

    def implement(project, *_):
        shutil.copytree(deployed / "build", project.folder, dirs_exist_ok=True)
        return {key: old.report[key] for key in ("resources", "clock", "seed")}

    monkeypatch.setattr(bitstream, "_synthesise", lambda _: None)
    monkeypatch.setattr(bitstream, "_implement_and_verify", implement)
    monkeypatch.setattr(bitstream.Project, "versions", lambda self: old.report["tools"])
    return shutil.copytree(deployed / "build", tmp_path / "build")


def test_a_quantity_is_deployed_with_its_page(deployed):
    report = json.loads((deployed / "build/report.json").read_text())
    assert report["held_out"]["r2"] > 0.8 < report["baseline"]["float"]["r2"]
    assert report["baseline"]["model"] == report["held_out"]
    assert report["baseline"]["training_rows"] + report["held_out"]["rows"] == 300
    page = read_page(deployed / "build/report.html")
    assert f"Held-out R² {report['held_out']['r2']:.3f}" in page.text
    assert "rows: 60" in page.one("#level-core").text


def test_a_later_page_tells_the_recorded_score_from_a_new_one(deployed, tmp_path):
    build, path = read_build(deployed / "build"), tmp_path / "page.html"
    recorded = f"{build.report['held_out']['r2']:.3f}"
    write_report(build.model, path, build=deployed / "build")
    assert f"Held-out R² {recorded}" in read_page(path).text
    write_report(build.model, path, deployed / "areas.csv", build=deployed / "build")
    assert "Held-out" not in read_page(path).text
    assert recorded in read_page(path).one("#recorded").text


@pytest.mark.parametrize(
    ("module", "step", "failure"),
    [
        (bitstream, "_synthesise", ToolError("broken")),
        (deployment, "render", KeyboardInterrupt()),
        (deployment, "render", OSError(28, "No space left on device")),
    ],
)
def test_a_failure_leaves_the_earlier_folder(deployed, folder, monkeypatch, module, step, failure):
    def fail(*arguments):
        raise failure

    def files():
        logs = "failure.log", CHECKSUMS
        return {file: file.read_bytes() for file in folder.iterdir() if file.name not in logs}

    before, model = files(), load_model(folder / "gatewood.model")
    other = type(model).from_json(model.to_json() | {"votes": model.votes[1:]})
    monkeypatch.setattr(forests, "fit", lambda *arguments, **options: other)
    monkeypatch.setattr(deployment, "simulate", lambda *arguments, **options: {})
    monkeypatch.setattr(module, step, fail)
    with pytest.raises(type(failure)):
        deploy(deployed / "areas.csv", OPTIONS, folder)
    assert files() == before


def test_the_netlist_is_checked_unless_that_is_declined(deployed, folder, monkeypatch):
    assert "✓ Matches" in read_page(folder / "report.html").one("#level-netlist").text
    monkeypatch.setattr(bitstream, "_implement", bitstream._implement_and_verify)
    monkeypatch.delattr(bitstream, "_implement_and_verify")
    arguments = [folder / "gatewood.model", "--board", "icestick", "--no-verify", "-o", folder]
    assert main(["bitstream", *map(str, arguments)]) == 0
    assert "netlist_check" not in read_build(folder).report


def test_the_rule_reaches_the_trainer(deployed, tmp_path, monkeypatch, capsys):
    def refuse(examples, settings, options):
        raise ToolError(f"asked for {settings.rule}")

    monkeypatch.setattr(forests, "fit", refuse)
    arguments = [deployed / "areas.csv", "--board", "hx8k", "--rule", "counters", "-o", tmp_path]
    assert main(["deploy", *map(str, arguments)]) == 1
    assert "asked for counters" in capsys.readouterr().err


def test_a_new_build_removes_the_page_of_a_deploy_but_not_the_users_own(folder):
    model = load_model(folder / "gatewood.model")
    bitstream.build_bitstream(model, OPTIONS, folder)
    assert not (folder / "report.html").exists()
    (folder / "report.html").write_text("mine")
    bitstream.build_bitstream(model, OPTIONS, folder)
    assert (folder / "report.html").read_text() == "mine"
