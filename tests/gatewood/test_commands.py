"""The command line, from a table to a bitstream, as a user would type it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from pages import read_page
from sklearn.datasets import load_digits, load_iris

from gatewood import deployment, load_model
from gatewood.cli import main
from gatewood.flows.errors import FitError
from gatewood.rtl.core import plan_core
from gatewood.rtl.export import CHECK_FILES


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my data")
    iris = load_iris(as_frame=True)
    table = iris.data.copy()
    table.insert(1, "kind'; $(x) */", iris.target_names[iris.target])
    table.to_csv(folder / "iris.csv", index=False)
    return folder


@pytest.fixture
def gatewood(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)

    def run(*arguments, status=0):
        capsys.readouterr()
        assert main(arguments) == status, capsys.readouterr().err
        return capsys.readouterr()

    return run


TARGET = ("--target", "KIND'; $(x) */")


@pytest.fixture
def model(gatewood):
    if not Path("iris.model").exists():
        said = gatewood("train", "aln", "iris.csv", *TARGET, "--luts", "60", "-o", "iris.model")
        assert "3 classes" in said.err
        assert said.out == ""
    return "iris.model"


def test_predict_and_eval_agree(gatewood, model):
    answers = gatewood("predict", model, "iris.csv").out.splitlines()
    accuracy = (pd.read_csv("iris.csv").iloc[:, 1] == answers).mean()
    assert json.loads(gatewood("eval", model, "iris.csv", "--json").out)["accuracy"] == accuracy
    assert accuracy > 0.9


def test_rows_to_predict_need_no_target_header_or_order(gatewood, model):
    table = pd.read_csv("iris.csv")
    features = table.drop(columns=table.columns[1])
    features.to_csv("bare.csv", index=False, header=False)
    features.iloc[:, ::-1].to_csv("reversed.csv", index=False, sep=";", decimal=",")
    answers = {
        gatewood("predict", model, f"{name}.csv").out for name in ("iris", "bare", "reversed")
    }
    assert len(answers) == 1
    assert "no answers" in gatewood("eval", model, "reversed.csv", status=1).err


def test_unknown_labels_are_an_error_and_not_a_low_score(gatewood, model):
    Path("other.csv").write_text(Path("iris.csv").read_text().replace("setosa", "rose"))
    assert "'rose'" in gatewood("eval", model, "other.csv", status=1).err


def test_an_answer_that_is_a_formula_is_printed_as_text(gatewood):
    Path("odd.csv").write_text("size,kind\n" + "1,=cmd|x!A1\n2,-\n" * 20)
    gatewood("train", "aln", "odd.csv", "-o", "odd.model")
    assert gatewood("predict", "odd.model", "odd.csv").out == "'=cmd|x!A1\n-\n" * 20
    said = gatewood("predict", "odd.model", "odd.csv", "--json")
    assert (json.loads(said.out.splitlines()[0])["answer"], said.err) == ("=cmd|x!A1", "")


def test_rtl_and_sim(gatewood, model):
    gatewood("rtl", model, "-o", "core files", "--vectors", "iris.csv", "--checks")
    words, answers = (Path(f"core files/{name}").read_text().split() for name in CHECK_FILES)
    assert len(words) == len(answers) and len(set(answers)) == 3
    assert len(Path("core files/expected.hex").read_text().split()) == 150
    said = gatewood("sim", model, "iris.csv").err
    assert "rows: 150" in said and "single faults" in said


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (
            ["train", "aln", "iris.csv", "-o", "iris.model", "--target", "petal"],
            "no column 'petal'",
        ),
        (["train", "aln", "iris.csv", "-o", "iris.csv", *TARGET], "is an input"),
        (["train", "aln", "absent.csv", "-o", "iris.model"], "absent.csv"),
        (["predict", "iris.csv", "iris.csv"], "not a Gatewood model"),
        (["predict", "iris.model", "iris.csv", "--pictures", "out"], "not pictures"),
        (["rtl", "iris.model", "-o", "iris.csv"], "is a file"),
        (["deploy", "iris.csv", "--board", "arty", "-o", "out"], "icebreaker"),
    ],
)
def test_a_failure_names_its_cause_and_keeps_earlier_files(gatewood, model, arguments, cause):
    before = [Path(name).read_bytes() for name in (model, "iris.csv")]
    assert cause in gatewood(*arguments, status=1).err
    assert before == [Path(name).read_bytes() for name in (model, "iris.csv")]


def test_deploy_trains_again_smaller_when_the_build_fails(gatewood, monkeypatch):
    build, forests = deployment.build_bitstream, []

    def fail_once(forest, *arguments, **settings):
        forests.append(forest)
        if len(forests) == 1:
            raise FitError("too large")
        return build(forest, *arguments, **settings)

    load_digits(as_frame=True).frame[:600].to_csv("digits.csv", index=False)
    monkeypatch.setattr(deployment, "build_bitstream", fail_once)
    said = gatewood("deploy", "digits.csv", "--board", "icestick", "--luts", "150", "-o", "a build")
    report = json.loads(Path("a build/report.json").read_text())
    assert "Training again" in said.err
    first, second = (plan_core(forest).pipeline.luts for forest in forests)
    assert second < 0.8 * first
    assert load_model("a build/gatewood.model") == forests[1]
    assert 110 < report["held_out"]["rows"] == report["verified"]["words"]["rows"] < 130
    assert report["held_out"]["accuracy"] > 0.7
    coverage = report["netlist_check"]["coverage"]
    assert coverage["caught"] > 0.9 * coverage["visible"]
    page = read_page(Path("a build/report.html"))
    assert f"catch {coverage['caught']:,} of" in page.one("#level-netlist").text
    assert report["clock"]["reached_mhz"] >= 12
    assert Path("a build/gatewood.bin").stat().st_size > 30_000


def test_a_closed_pipe_is_quiet(folder, model):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "gatewood", "predict", model, "iris.csv"]
    result = subprocess.run(command, cwd=folder, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, "")
