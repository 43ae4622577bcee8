"""A forest's budget holds for the core that is written."""

import pandas as pd
import pytest
from random_models import random_forest
from sklearn.datasets import load_digits

from gatewood import ALNClassifier, CoreOptions, load_model
from gatewood.flows.size import count_luts
from gatewood.kinds.aln import fit
from gatewood.rtl.core import plan_core

DIGITS = load_digits(as_frame=True).frame[:400]
LATENCY = CoreOptions(optimize="latency")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    DIGITS.to_csv("digits.csv", index=False)
    return tmp_path


@pytest.mark.parametrize(
    ("classes", "trees", "scores"), [(2, 30, False), (2, 20, True), (5, 40, False)]
)
def test_the_plan_of_the_default_core_is_its_count(classes, trees, scores):
    forest, options = random_forest(trees, classes, trees), CoreOptions(scores=scores)
    assert count_luts(plan_core(forest, options)) == fit.most_luts(forest, options)


def test_the_default_core_needs_no_synthesis(monkeypatch):
    monkeypatch.setattr(fit, "counted_luts", lambda *_: pytest.fail("it was synthesised"))
    forest = ALNClassifier(100).fit(DIGITS.iloc[:, :-1], DIGITS["target"]).model_
    assert fit.planned_luts(forest, CoreOptions()) <= 100


def test_training_for_latency_counts_that_core(folder, run):
    said = run("train aln digits.csv --luts 120 --optimize latency -o fast.model").err
    forest = load_model("fast.model")
    luts = count_luts(plan_core(forest, LATENCY))
    assert fit.planned_luts(forest, CoreOptions()) < luts <= 120
    assert f"takes {luts} of 120" in said and "--optimize latency again" in said


def test_a_sweep_and_an_estimator_count_that_core(folder, run, monkeypatch):
    counted = []

    def count(forest, options):
        counted.append(options)
        return 77

    monkeypatch.setattr(fit, "counted_luts", count)
    monkeypatch.setattr("gatewood.budget_sweep.counted_luts", count)
    run("sweep digits.csv --luts 100 --jobs 1 --optimize latency -o out")
    assert pd.read_csv("out/sweep.csv")["luts"].tolist() == [77]
    ALNClassifier(100, optimize="latency").fit(DIGITS.iloc[:, :-1], DIGITS["target"])
    assert counted == [LATENCY] * 3


@pytest.mark.parametrize(
    "line", ["sweep digits.csv --kind mlp", "train aln digits.csv --engine stored"]
)
def test_other_cores_refuse_the_option(folder, run, line):
    assert "--optimize" in run(f"{line} --optimize latency -o out", status=1).err
    assert not (folder / "out").exists()
