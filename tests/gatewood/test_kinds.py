"""`train`, `deploy` and `sweep` serve every kind, and say honestly how well it does."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from drawings import drawings
from pages import read_page
from PIL import Image
from sklearn.metrics import roc_auc_score

import gatewood
from gatewood import CoreOptions, GatewoodError, budget_sweep, deployment, load_board, load_model
from gatewood.flows.errors import FitError
from gatewood.kinds import kinds, size
from gatewood.models.modelfile import KINDS
from gatewood.rtl.core import GENERATORS, plan_core
from gatewood.scores import beats_constant
from gatewood.spreadsheets import as_text

OPTIONS = CoreOptions(board=load_board("icebreaker"))
RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"heat": RNG.normal(size=240), "hum": RNG.normal(size=240)})
TABLE["person"] = RNG.choice(list("abcdefghij"), 240)
TABLE["state"] = np.where(TABLE.heat + 0.3 * RNG.normal(size=240) > 0.5, "=A1", "ok")
QUICK = {
    "aln": {"luts": 60, "confirm": False},
    "picture": {"luts": 400, "confirm": False},
    "mlp": {"hidden": 8, "epochs": 30, "weight_decay": 0},
    "kohonen": {"grid": (4, 4), "epochs": 3},
    "hopfield": {"rule": "storkey"},
}
SIZES = {
    "aln": lambda forest: len(forest.gates) + len(forest.literals),
    "picture": lambda forest: sum(len(tree.literals) for tree in forest.trees),
    "mlp": lambda network: network.shape.weights,
    "kohonen": lambda kohonen: kohonen.shape.weights,
    "hopfield": lambda memory: np.abs(memory.weights).max(),
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("rows.csv", index=False)
    pictures, labels = drawings(240)
    np.savez("drawings.npz", x=pictures, y=labels, groups=np.arange(240) // 24)
    Path("shapes").mkdir()
    for name, bits in zip("abc", np.random.default_rng(1).random((3, 8, 8)) > 0.5, strict=True):
        Image.fromarray(bits * np.uint8(255)).save(f"shapes/{name}.png")


@pytest.fixture
def built(monkeypatch):
    """The models that reach the tools, whose place is taken. The first never fits."""
    models = []

    def build(model, options, folder, finish, **_):
        models.append(model)
        if len(models) == 1:
            raise FitError("too large")
        counts = {"used": 1, "available": 2}
        report = {
            "board": "icebreaker",
            "baud": 9600,
            "resources": dict.fromkeys(["luts", "flip_flops", "block_rams", "dsps"], counts),
            "clock": {"asked_mhz": 12, "reached_mhz": 20},
            "options": {"mhz": None},
            "tools": {"yosys": "", "nextpnr": ""},
        }
        finish(Path(), report)
        return json.loads(json.dumps(report))

    checked = {"level": "core", "simulator": "icarus", "words": {}}
    monkeypatch.setattr(deployment, "simulate", lambda *_, **__: checked)
    monkeypatch.setattr(deployment, "directed_checks", lambda *_: None)
    monkeypatch.setattr(deployment, "build_bitstream", build)
    return models


@pytest.mark.parametrize("kind", QUICK)
def test_deploy_shrinks_and_reports_every_kind(kind, built):
    data = {"hopfield": "shapes", "picture": "drawings.npz"}.get(kind, "rows.csv")
    roles = {"group": "person"} if data == "rows.csv" else {}
    report = gatewood.deploy(data, OPTIONS, "out", kind=kind, **QUICK[kind], **roles)
    first, second = map(SIZES[kind], built)
    assert second < first
    assert report["held_out"]["accuracy"] > 0.75
    assert ("flipped" if kind == "hopfield" else "groups") in report["split"]
    assert report["split"] in read_page(Path("report.html")).text


def test_a_map_needs_no_labels_to_be_deployed(built):
    columns = {"ignore": ["person", "state"]}
    report = gatewood.deploy("rows.csv", OPTIONS, "out", kind="kohonen", epochs=2, **columns)
    assert report["held_out"].keys() == {"quantisation_error", "topographic_error", "rows"}
    assert {field.column for field in built[1].encoder.fields} == {"heat", "hum"}
    assert "were held out: at random" in read_page(Path("report.html")).text


def test_a_truth_table_is_deployed_exactly_and_the_page_says_how(built):
    Path("xor.csv").write_text("a,b,q\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n")
    built.append("the attempt that never fits")
    report = gatewood.deploy("xor.csv", OPTIONS, "out")
    assert report["all_rows"] and report["held_out"]["recall"] == {"0": 1, "1": 1}
    assert "Held-out" not in read_page(Path("report.html")).text


def test_unrelated_random_walks_are_not_built(built):
    walks = pd.DataFrame(np.random.default_rng(3).normal(size=(600, 4)).cumsum(axis=0))
    walks.add_prefix("walk").to_csv("walks.csv", index=False)
    with pytest.raises(GatewoodError, match="no better than a constant"):
        gatewood.deploy("walks.csv", OPTIONS, "out", kind="mlp", weight_decay=0)


def test_an_empty_row_is_named_and_the_rest_are_answered(run):
    run("train mlp rows.csv -o m --ignore person --weight-decay 0")
    Path("gap.csv").write_text("heat,hum\n2,0\n,\n-2,0\n")
    said = run("predict m gap.csv")
    assert said.out == "'=A1\nok\n" and "line 3" in said.err


def test_what_a_constant_equals_is_not_built(built, run):
    TABLE.assign(hum=np.random.default_rng(5).normal(size=240)).to_csv("rows.csv", index=False)
    line = "deploy rows.csv --board icebreaker -o out --kind mlp --target hum --weight-decay 0"
    said = run(line, status=1).err
    assert "no better than a constant" in said and re.search(
        "R squared on .* held-out rows: -", said
    )
    assert not built and not Path("out").exists()


@pytest.mark.parametrize(
    ("accuracy", "recalls", "beats"),
    [
        (0.9, [1, 0], False),
        (0.7, [0.75, 0.25], False),
        (0.8, [0.8, 0.8], True),
        (0.91, [1, 0.1], True),
    ],
)
def test_either_accuracy_may_beat_the_constant(accuracy, recalls, beats):
    score = {"accuracy": accuracy, "constant_accuracy": 0.9, "recall": dict(enumerate(recalls))}
    assert beats_constant(score) == beats


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("deploy shapes --board icestick -o out", "--kind hopfield"),
        ("train picture shapes -o out", "no labels"),
        ("train picture rows.csv -o out", "--image HxW"),
        ("train mlp shapes -o out", "train hopfield"),
        ("deploy rows.csv --board icestick -o out --hidden 8", "aln has no hidden"),
        ("deploy rows.csv --board icestick -o out --rule hebb", "choose from forest, counters"),
        ("train aln rows.csv -o out --voters 3", "only for --rule counters"),
        ("train aln rows.csv -o out --image 28", "such as 28x28"),
        ("train mlp rows.csv -o out --luts 100", "even with one lane"),
        ("train kohonen rows.csv -o out --ignore nothing", "no column 'nothing'"),
        ("sweep rows.csv -o out --kind mlp --hidden 8", "--sizes"),
    ],
)
def test_a_mistake_is_named(line, said, run):
    assert said in run(line, status=1).err


@pytest.mark.parametrize(
    ("kind", "line", "models"),
    [
        ("mlp", "rows.csv --sizes 8,2 --weight-decay 0", ["hidden-2", "hidden-8"]),
        ("kohonen", "rows.csv --sizes 2x3,4x4 --epochs 2", ["grid-2x3", "grid-4x4"]),
        ("picture", "drawings.npz --sizes 150,250 --no-confirm", ["luts-150", "luts-250"]),
        ("hopfield", "shapes --sizes 2,4 --rule storkey", ["weight_bits-2", "weight_bits-4"]),
    ],
)
def test_sweep_varies_each_kinds_own_size(kind, line, models, run, monkeypatch):
    monkeypatch.setattr(budget_sweep, "counted_luts", lambda *_: 500)
    said = run(f"sweep {line} --kind {kind} --jobs 1 -o out")
    table = pd.read_csv("out/sweep.csv")
    assert table["model"].tolist() == [f"{name}.model" for name in models]
    assert len({str(load_model(f"out/{name}").to_json()) for name in table["model"]}) == 2
    assert "Held out: " in said.err
    if "rows.csv" in line:
        assert {"constant_accuracy", "recall_ok", "recall_=A1"} < set(table)
        assert "recall_ok" in said.out


def test_a_budget_takes_fewer_lanes_until_synthesis_agrees(monkeypatch):
    def count(core):
        return 2500 if core.layout.lanes > 1 else 900

    monkeypatch.setattr(size, "count_luts", count)
    monkeypatch.setattr(size, "_counted", {})
    rows, answers = TABLE[["heat", "hum"]], TABLE.state
    free, held = (
        gatewood.MLPClassifier((32, 32), luts=2000, epochs=1, weight_decay=0, confirm=confirm)
        .fit(rows, answers)
        .model_
        for confirm in (False, True)
    )
    assert plan_core(free).layout.lanes > plan_core(held).layout.lanes == 1


def test_scores_come_with_recall_and_the_constant_answer(run):
    said = run("train mlp rows.csv -o m --ignore hum --ignore person --weight-decay 0").err
    constant = (TABLE.state == "ok").mean()
    assert f"constant answer has {constant:.2%}" in said and "240 rows that it learned" in said
    answers = pd.Series(run("predict m rows.csv").out.splitlines())
    assert set(answers) == {"'=A1", "ok"}
    score = json.loads(run("eval m rows.csv --json").out)
    found = (answers == "'=A1")[TABLE.state == "=A1"].mean()
    assert (score["recall"]["=A1"], score["constant_accuracy"]) == (found, constant)
    network = gatewood.MLPClassifier.from_model(load_model("m"))
    odds = network.predict_proba(TABLE)[:, 1]
    assert score["auc"] == pytest.approx(roc_auc_score(TABLE.state == "ok", odds))
    TABLE.assign(heat=TABLE.heat * 9).to_csv("hot.csv", index=False)
    assert run("eval m hot.csv").err.count("out of range") == 1
    TABLE[TABLE.heat < 0].to_csv("cool.csv", index=False)
    assert "never answers '=A1'" in run("eval m cool.csv").err


def test_a_slip_that_is_left_out_is_not_scored_as_learned(run):
    costs = (3 * TABLE.heat).mask(TABLE.index == 7, 1e7)
    TABLE[["heat", "hum"]].assign(cost=costs).to_csv("costs.csv", index=False)
    said = run("train mlp costs.csv -o m --weight-decay 0").err
    assert float(re.search(r"R squared on 239 rows that it learned from: (\S+),", said)[1]) > 0.95


def test_a_silent_class_is_named_though_no_test_row_has_it(built, run):
    rows = pd.concat([TABLE, TABLE[:1].assign(state="odd", heat=0, hum=0)]).drop(columns="person")
    rows.to_csv("rows.csv", index=False)
    with pytest.warns(UserWarning, match="never answers 'odd'"):
        report = gatewood.deploy("rows.csv", OPTIONS, "out", kind="mlp", hidden=2, weight_decay=0)
    assert "odd" not in report["held_out"]["recall"]


def test_a_memory_may_ignore_a_column_of_names(run):
    bits = pd.DataFrame(np.random.default_rng(0).integers(2, size=(3, 16))).add_prefix("unit")
    bits.assign(name=["ant", "bee", "cat"]).to_csv("named.csv", index=False)
    run("train hopfield named.csv --ignore name --rule dense -o m")
    assert run("predict m named.csv").out.split() == ["".join(map(str, row)) for row in bits.values]
    memory = gatewood.HopfieldMemory("dense", ignore="name").fit(pd.read_csv("named.csv"))
    assert memory.model_.to_json() == load_model("m").to_json()


def test_every_kind_can_be_saved_and_generated():
    assert kinds().keys() <= KINDS.keys() & GENERATORS.keys()


def test_an_estimator_takes_roles_and_stands_for_its_model():
    rows = TABLE.drop(columns="state")
    network = gatewood.MLPClassifier(ignore="hum", group="person", **QUICK["mlp"])
    with pytest.raises(GatewoodError, match="call its `fit` first"):
        gatewood.write_report(network, "page.html")
    network.fit(rows, TABLE.state)
    assert {field.column for field in network.model_.encoder.fields} == {"heat"}
    gatewood.write_report(network, "page.html")
    assert "perceptron" in read_page(Path("page.html")).text


def test_groups_reach_the_trainer(monkeypatch):
    seen = []
    monkeypatch.setattr(gatewood.ALNRegressor, "_train", lambda _, data, __: seen.append(data))
    gatewood.ALNRegressor().fit(TABLE[["heat"]], TABLE.hum, groups=TABLE.person)
    held = seen[0].split(0.2, np.random.default_rng(0)).held
    assert TABLE.person.isin(TABLE.person[held]).sum() == len(held) > 0


@pytest.mark.parametrize("label", ["=A1", "@x", "+cmd|' /C calc'!A0", "-a+b", "-1+2", "=1", " =A1"])
def test_a_formula_becomes_text(label):
    assert as_text(label).strip() == f"'{label.strip()}"
    assert as_text(f"a,{label.strip()}") == f"a,'{label.strip()}"


@pytest.mark.parametrize("label", ["-1", "+1", "-2.5e-07", "-5%", "+", "--", "<=50K", "(-5, -3]"])
def test_numbers_and_signs_print_unchanged(label):
    assert as_text(label) == label


def test_training_and_prediction_need_nothing_of_unix():
    """Other libraries look at the platform for themselves, so they load first."""
    script = """
import signal, sys, enum, numba, pandas, joblib, tqdm, myhdl
signal.Signals = enum.IntEnum("Signals", {"SIGINT": 2, "SIGTERM": 15})
del signal.SIGHUP, signal.SIGPIPE, signal.SIGKILL
sys.modules.update(dict.fromkeys(["fcntl", "pty", "termios", "tty", "resource", "pwd", "grp"]))
from gatewood.cli import main
sys.exit(main("train aln rows.csv -o m".split()) or main("predict m rows.csv".split()))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert len(result.stdout.splitlines()) == 240, result.stderr
