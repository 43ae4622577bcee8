"""Scores, thresholds and curves, through the command line."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pages import read_page
from random_models import random_forest
from sklearn.metrics import average_precision_score, roc_auc_score

from gatewood import load_model, save_model

FOREST = random_forest(6, classes=2, trees=30)
CODES = np.random.default_rng(0).integers(16, size=(6, 400))
SCORES = np.diff(FOREST.class_scores(CODES)).ravel()
LABELS = (SCORES + np.random.default_rng(1).normal(0, 8, 400) > -4).astype(int)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_model(FOREST, "two.model")
    save_model(FOREST.deciding(unsure=3), "unsure.model")
    table = pd.DataFrame(CODES.T, columns=FOREST.encoder.columns)
    table.assign(label=LABELS).to_csv("rows.csv", index=False)


def test_predict_gives_scores_and_doubt_at_any_threshold(run):
    lines = run("predict unsure.model rows.csv --json --threshold -2").out.splitlines()
    assert [json.loads(line) for line in lines] == [
        {"answer": int(score > -2), "score": score, "unsure": abs(score + 2) < 3}
        for score in SCORES.tolist()
    ]
    expected = np.where(abs(SCORES) < 3, "unsure", (SCORES > 0).astype(int).astype(str))
    assert run("predict unsure.model rows.csv").out.split() == expected.tolist()
    assert "from -32768 to 32767" in run("predict two.model rows.csv --threshold 40000", 1).err


@pytest.mark.parametrize("positive", [0, 1])
def test_each_point_of_the_curves_is_what_its_threshold_gives(run, positive):
    printed = run(f"eval two.model rows.csv --json --positive {positive}").out
    found = json.loads(printed)["detection"]
    wanted, ranks = positive == LABELS, SCORES if positive else -SCORES
    assert found["auc"] == pytest.approx(roc_auc_score(wanted, ranks))
    assert found["average_precision"] == pytest.approx(average_precision_score(wanted, ranks))
    assert found["chip"] in found["curve"]
    assert found["chip"]["threshold"] == 0
    for point in found["curve"][1:]:
        alarms = (point["threshold"] < SCORES) == positive
        shares = alarms[~wanted].mean(), alarms[wanted].mean(), wanted[alarms].mean()
        assert (point["false_alarms"], point["recall"], point["precision"]) == pytest.approx(shares)


def test_eval_and_the_report_mark_the_chip(run):
    marked = [line for line in run("eval unsure.model rows.csv").out.splitlines() if "chip" in line]
    assert [line.split()[0] for line in marked] == ["0", "3"]
    assert marked[1].split()[1] == f"{np.mean(abs(SCORES) < 3):.4f}"
    run("report unsure.model -o page.html --data rows.csv")
    page = read_page(Path("page.html"))
    assert len(page.one("#curves").find(".chip")) == 2
    assert f"{roc_auc_score(LABELS, SCORES):.3f}" in page.one("#curves").text
    assert "under 3" in page.one("#unsure").text


def test_training_keeps_what_it_was_asked(run):
    train = "train mlp rows.csv -o net.model --hidden 4 --epochs 5 --weight-decay 0.01"
    run(f"{train} --false-alarms 0.1 --positive 1 --class-weight 0=2 --unsure 500")
    decision = load_model("net.model").decision
    assert (decision.false_alarms, decision.positive, decision.unsure) == (0.1, 1, 500)
    assert "is for classes" in run(f"{train} --task regress --unsure 2", 1).err
