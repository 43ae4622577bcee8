"""The kind signal as a user meets it: the commands, the estimators and the report."""

import json
import pickle
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from pages import read_page
from random_signals import random_signal_model
from saved_recordings import noise, saved
from sklearn.base import clone

from gatewood import SignalClassifier, SignalRegressor, load_model, save_model
from gatewood.cli import main
from gatewood.holdout import read_holdout
from gatewood.kinds.signal import KIND
from gatewood.models.errors import InputError

PITCHES = {"<low>": 0.3, "high": 1.2}
QUICK = {"luts": 800, "confirm": False}


def tone(pitch, count, seed):
    """By time, in two channels."""
    rng = np.random.default_rng(seed)
    waves = np.sin(pitch * np.arange(count)[:, None] + rng.uniform(0, 6, 2))
    return (300 * waves + rng.normal(0, 60, waves.shape)).astype(np.int16)


def log_of(samples, **columns):
    return pd.DataFrame(samples, columns=["x", "y"]).assign(
        time=np.arange(len(samples)) / 100, **columns
    )


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    """Logs of two tones, a log that has one after the other, and the model `m` of the first."""
    folder = tmp_path_factory.mktemp("bench")
    for take in range(4):
        for name, pitch in PITCHES.items():
            saved(folder / f"takes/{name}/{take}.csv", log_of(tone(pitch, 320, take)))
    both = np.vstack([tone(pitch, 120, 9) for pitch in PITCHES.values()])
    saved(folder / "both.csv", log_of(both, label=np.repeat([*PITCHES], 120)))
    np.save(folder / "rows.npy", both[:192].reshape(6, 32, 2))
    line = f"train signal {folder}/takes -o {folder}/m --window 32 --luts 800 --no-confirm"
    assert main(line.split()) == 0
    return folder


@pytest.fixture
def run(run, bench, monkeypatch):
    monkeypatch.chdir(bench)
    return run


def test_predict_gives_starts_for_a_log_and_only_answers_for_rows(run):
    lines = [line.split("\t") for line in run("predict m both.csv").out.splitlines()]
    assert [int(start) for start, _ in lines] == list(range(0, 209, 16))
    assert [answer for _, answer in lines[:6] + lines[8:]] == ["<low>"] * 6 + ["high"] * 6
    assert run("predict m rows.npy").out.split() == [answer for _, answer in lines[:12:2]]
    last = json.loads(run("predict m both.csv --json").out.splitlines()[-1])
    assert (last["start"], last["seconds"], last["answer"]) == (208, 2.08, "high")
    assert run("predict m takes").out.splitlines()[-1] == "high/3.csv\t288\thigh"


def test_eval_and_the_report_score_windows_of_one_label(run):
    score = json.loads(run("eval m both.csv --json").out)
    assert (score["rows"], score["accuracy"]) == (12, 1)
    assert json.loads(run("eval m takes/high/0.csv --json").out)["recall"] == {"high": 1}
    run("report m -o page.html --data takes")
    page = read_page(Path("page.html"))
    assert "Float baseline" in page.text and " Hz" in page.one("#bands").text
    assert [caption.text for caption in page.one("#windows").find("figcaption")] == [*PITCHES]
    assert page.one("#trees").find("rect") and not page.find("low")
    run("report m -o bare.html")
    assert "--data DATA shows where they fire" in read_page(Path("bare.html")).text


def test_the_report_names_the_windows_that_are_wrongly_labelled(run):
    frame = pd.read_csv("both.csv")
    frame.loc[200:, "label"] = "<low>"
    run(f"report m -o page.html --data {saved(Path('wrong.csv'), frame)}")
    [caption] = read_page(Path("page.html")).one("#mistakes").find("figcaption")
    assert caption.text == "<low> taken for high wrong.csv, from sample 200"


def test_the_core_takes_the_windows_of_a_log(run):
    small = random_signal_model(words=("int16",) * 2, window=32, filters=2, trees=2)
    save_model(replace(small, source=load_model("m").source), "small")
    assert "rows: 12," in run("sim small both.csv --sim icarus --clocks 500").err


def test_deploy_and_sweep_hold_out_whole_recordings(bench):
    holdout = read_holdout(bench / "takes", KIND, KIND.configure(window=32))
    files = [{take.place for take in part.originals} for part in (holdout.training, holdout.test)]
    assert (holdout.method, *map(len, files)) == ("whole recordings", 6, 2)
    assert not files[0] & files[1] and len(holdout.prepared.labels) == 6 * 19


def test_the_estimator_learns_what_the_command_does(bench):
    files = sorted(bench.glob("takes/*/*"))
    classifier = SignalClassifier(window=32, **QUICK).fit(files, [f.parent.name for f in files])
    assert classifier.model_.to_json() == load_model(bench / "m").to_json()
    takes = [tone(0.3, 90, 5), tone(1.2, 33, 6), tone(1.2, 200, 7)]
    for each in classifier, pickle.loads(pickle.dumps(classifier)):
        assert each.predict(takes).tolist() == ["<low>", "high", "high"]
    assert classifier.predict_proba(takes).argmax(axis=1).tolist() == [0, 1, 1]
    assert classifier.predict_windows(takes[0]).to_dict() == dict.fromkeys([0, 16, 32, 48], "<low>")
    log = pd.read_csv(bench / "both.csv")
    assert classifier.score(log[["x", "y"]], log.label) > 0.9
    assert clone(classifier).get_params() == classifier.get_params()
    with pytest.raises(InputError, match="has 3 channels, but the model takes 2"):
        classifier.predict(noise(4, 32, 3))


def test_a_quantity_is_learned_from_rows_of_one_channel(run):
    pitches = np.random.default_rng(0).uniform(0.2, 1.5, 160)
    rows = np.array([tone(pitch, 32, seed)[:, 0] / 100 for seed, pitch in enumerate(pitches)])
    regressor = SignalRegressor(**QUICK).fit(rows[:120], pitches[:120])
    assert regressor.score(rows[120:], pitches[120:]) > 0.7
    save_model(regressor, "pitch")
    np.savez("pitches.npz", x=rows[120:], y=pitches[120:])
    printed = np.array(run("predict pitch pitches.npz").out.split(), float)
    assert printed.tolist() == regressor.predict(rows[120:]).tolist()
    run("report pitch -o page.html --data pitches.npz")
    assert "most wrong" in read_page(Path("page.html")).text


def test_a_longer_sound_takes_no_more_memory(run):
    model = random_signal_model(words=("int16",), window=4000, filters=2, trees=2)
    save_model(replace(model, source=replace(model.source, rate=16000)), "ear")
    peaks = []
    for count in (600, 600, 2400):
        soundfile.write("long.wav", noise(4000 * count), 16000)
        tracemalloc.start()
        assert len(run("predict ear long.wav").out.splitlines()) == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.1 * peaks[1]
