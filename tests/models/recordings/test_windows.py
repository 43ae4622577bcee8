"""Where windows start, and which are held out."""

import numpy as np
import pandas as pd
import pytest
from saved_recordings import examples_of, log_of, names_of, noise, saved, signals, windows_of

from gatewood.models.encoding.raw import Word
from gatewood.models.errors import GatewoodWarning, InputError
from gatewood.models.recordings.cutting import cut
from gatewood.models.recordings.examples import SignalExamples
from gatewood.models.recordings.names import labels_in_names
from gatewood.models.recordings.source import Source

TWO = np.repeat(["walk", "run"], 300)
TICKS = np.arange(600) + (np.arange(600) >= 130)
"""One sample is lost."""
JITTER = np.random.default_rng(0).normal(0, 0.15, 600)


@pytest.mark.parametrize(
    ("name", "times", "rate"),
    [
        ("time", TICKS / 50, 50),
        ("timestamp", 20 * TICKS, 50),
        ("Time (us)", 125 * TICKS, 8000),
        ("millis", (TICKS * 1000 / 119).astype(int), 119),
        ("when", 1.7e9 + TICKS / 50, 50),
        ("t", (TICKS + JITTER + 9 * (TICKS > 130)) / 50, 50),
        ("date", pd.Timestamp("2026-01-01") + pd.to_timedelta(20 * TICKS, "ms"), 50),
        ("time", [f"12:00:{tick / 50:06.3f}" for tick in TICKS], 50),
        ("time", np.r_[:130, :470] / 50, 50),
        ("sample", TICKS, None),
    ],
)
def test_a_clock_gives_the_rate_and_its_jump_breaks_the_log(tmp_path, name, times, rate):
    path = saved(tmp_path / "log.csv", log_of(600, **{name: times}, label=TWO))
    windows = windows_of(path, window=100, hop=50)
    assert windows.starts.tolist() == [0, 130, 180, 300, 350, 400, 450, 500]
    assert windows.source.channels == ("ax", "ay", "az")
    assert windows.source.rate == (rate and pytest.approx(rate, rel=0.01))
    # Prediction knows no labels.
    blind = cut(signals(path), windows.source, by_label=False)
    assert blind.starts.tolist() == [0, *range(130, 501, 50)]


def test_a_clock_slower_than_the_samples_breaks_nothing(tmp_path):
    path = saved(tmp_path / "log.csv", log_of(600, millis=np.arange(600) * 5 // 8, label=TWO))
    windows = windows_of(path, window=100, hop=100)
    assert (len(windows), windows.source.rate) == (6, pytest.approx(1600, rel=0.01))


def test_a_few_missing_values_are_held_and_many_break_the_log(tmp_path):
    frame = log_of(600, label=TWO).astype({"ay": float})
    frame.loc[[20, 21, *range(410, 420)], "ay"] = np.nan
    with pytest.warns(GatewoodWarning, match="2 missing values"):
        windows = windows_of(saved(tmp_path / "log.csv", frame), window=100, hop=100)
    assert windows.starts.tolist() == [0, 100, 200, 300, 420]
    assert windows.integers()[0, 19:23, 1].tolist() == [*[frame.ay[19]] * 3, frame.ay[22]]


def test_takes_of_different_lengths_are_each_one_window(tmp_path):
    lengths = [50, 64, 41, 58, 62, 20]
    for index, length in enumerate(lengths):
        saved(tmp_path / f"{'ab'[index // 3]}/{index}.csv", log_of(length, index))
    examples = examples_of(tmp_path)
    assert (examples.windows.shape, names_of(examples)) == ((6, 64, 3), [*"aaabbb"])
    assert (examples.windows[5, 19:] == log_of(20, 5).to_numpy()[-1]).all()
    with pytest.raises(InputError, match=r"--window is 65 samples, but the longest .* has 64"):
        examples_of(tmp_path, window=65)


def test_a_long_log_gets_two_seconds_and_half_of_that(tmp_path):
    frame = log_of(6000, time=np.arange(6000) / 50, label=TWO.repeat(10))
    source = windows_of(saved(tmp_path / "log.csv", frame)).source
    assert (source.window, source.hop) == (100, 50)
    with pytest.raises(InputError, match="a window is 100 samples, but the longest unbroken"):
        source.windows(signals(saved(tmp_path / "short.csv", frame[:30])))


def test_a_quantity_is_each_files_name_or_a_columns_mean(tmp_path):
    for speed in ("0.5", "1.25", "2"):
        saved(tmp_path / "speeds" / speed / "run.csv", log_of(100))
    examples = examples_of(tmp_path / "speeds")
    assert (examples.classes, examples.labels.tolist()) == ((), [0.5, 1.25, 2])
    speeds = np.random.default_rng(0).normal(1500, 20, 600).round(1)
    path = saved(tmp_path / "log.csv", log_of(600, rpm=speeds))
    examples = examples_of(path, target="rpm", window=100, hop=100)
    assert examples.labels == pytest.approx(speeds.reshape(6, 100).mean(axis=1))
    assert examples.source.truth(signals(path), ()) == pytest.approx(examples.labels)


def test_columns_are_found_by_name_or_position_and_only_sensors_are_channels(tmp_path):
    button, load = np.arange(600) // 25 % 2, np.repeat([3, 5, 7], 200)
    frame = log_of(600, button=button, stuck=0, load=load, note="new", label=TWO)
    path = saved(tmp_path / "log.csv", frame)
    windows = windows_of(path, window=50)
    source, channels = windows.source, ["ax", "ay", "az", "button", "stuck"]
    assert source.channels == tuple(channels)
    assert windows_of(path, use=("load",), ignore=("ay",)).source.channels[1::3] == ("az", "load")
    for other in (
        saved(tmp_path / "turned.csv", frame.iloc[:, ::-1].rename(columns=str.upper)),
        saved(tmp_path / "bare.csv", frame, header=False),
    ):
        assert source.windows(signals(other)).tolist() == windows.integers().tolist()
    with pytest.raises(InputError, match="lacks 'ay' of the 5 channels"):
        source.windows(signals(saved(tmp_path / "less.csv", frame.drop(columns="ay"))))
    wider = saved(tmp_path / "more.csv", log_of(600, extra=JITTER), header=False)
    plain = windows_of(saved(path, log_of(600, label=TWO))).source
    with pytest.raises(InputError, match="has 4 channels, but the model takes 3"):
        plain.windows(signals(wider))


def test_a_bad_cell_is_named_unless_its_column_is_ignored(tmp_path):
    frame = log_of(600, label=TWO).astype({"ay": object})
    frame.loc[7, "ay"] = "oops"
    path = saved(tmp_path / "log.csv", frame)
    with pytest.raises(InputError, match="line 9: 'oops' in column 'ay'"):
        windows_of(path)
    source = windows_of(path, ignore=("AY",)).source
    assert source.windows(signals(path)).shape[2] == 2


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        ("class1.csv class2.csv", "class1 class2"),
        ("walk.csv walk2.csv run.csv", "walk walk run"),
        ("data/a/1.wav data/b/1.wav", "a b"),
        ("person1_heel.csv person1_toe.csv person2_heel.csv", "heel toe heel"),
        ("user1.csv user2.csv", "user1 user2"),
        ("up.a.json up.b.json down.c.json", "up up down"),
    ],
)
def test_names_give_labels(names, labels):
    assert labels_in_names(names.split()) == labels.split()


def samples_in(examples, rows):
    """Three channels of noise are as good as a sample's own number."""
    return set(map(tuple, examples.windows[rows].reshape(-1, 3).tolist()))


def assert_apart(examples, share=0.2):
    for seed in range(3):
        training, held, method, _ = examples.split(share, np.random.default_rng(seed))
        assert not samples_in(examples, training) & samples_in(examples, held)
        assert len(training) > 0.55 * len(examples.labels) > 0.1 * len(examples.labels) < len(held)
        if examples.classes:
            assert {*examples.labels[held]} == {*examples.labels[training]} == {0, 1}
    return method


@pytest.mark.parametrize("hop", [5, 25, 50])
@pytest.mark.parametrize("task", ["classify", "regress"])
def test_no_sample_of_one_log_is_on_both_sides(tmp_path, hop, task):
    path = saved(tmp_path / "log.csv", log_of(3000, label=np.repeat([0, 1, 0], 1000)))
    assert "sharing no sample" in assert_apart(examples_of(path, window=50, hop=hop, task=task))


def test_recordings_are_held_out_whole(tmp_path):
    for index in range(10):
        saved(tmp_path / f"{index % 2}/{index}.csv", log_of(400, index))
    assert assert_apart(examples_of(tmp_path, window=50)) == "whole recordings"


def test_a_person_is_on_one_side(tmp_path):
    frame = log_of(3000, subject=np.arange(5).repeat(600), label=np.tile(TWO, 5))
    examples = examples_of(saved(tmp_path / "log.csv", frame), window=50)
    training, held, _, _ = examples.split(0.2, np.random.default_rng(0))
    assert len({*examples.groups[held]} - {*examples.groups[training]}) == 1


@pytest.mark.parametrize("shuffled", [False, True])
def test_rows_that_overlap_are_found_by_their_samples(shuffled):
    starts = np.arange(0, 4000, 16)
    starts = np.random.default_rng(0).permutation(starts) if shuffled else starts
    windows = noise(4064, 3)[starts[:, None] + np.arange(64)]
    source = Source(window=64, hop=64, words=(Word(True, 16),) * 3)
    examples = SignalExamples(windows, starts // 2000, (0, 1), source)
    assert_apart(examples)
    by_chance = np.random.default_rng(0).random(len(starts)) < 0.2
    assert samples_in(examples, by_chance) & samples_in(examples, ~by_chance)


def test_rows_that_overlap_stay_apart_when_they_are_cut_again(tmp_path):
    starts = np.arange(0, 4000, 32)
    rows = noise(4064, 3)[starts[:, None] + np.arange(64)] / 100
    np.savez(tmp_path / "rows.npz", x=rows, y=starts // 2000)
    assert_apart(examples_of(tmp_path / "rows.npz", window=24))


def test_a_clock_that_goes_backwards_is_refused(tmp_path):
    path = saved(tmp_path / "log.csv", log_of(600, timestamp=TICKS[::-1], label=TWO))
    with pytest.raises(InputError, match="'timestamp' does not go forward"):
        windows_of(path)


def test_a_table_with_a_take_on_each_line_keeps_its_other_columns_out(tmp_path):
    takes = noise(30, 80)
    frame = pd.DataFrame(takes).add_prefix("t").assign(batch=np.arange(30), kind=np.arange(30) % 2)
    examples = examples_of(saved(tmp_path / "lines.csv", frame), ignore=("batch",))
    assert (examples.windows[..., 0].tolist(), names_of(examples)) == (takes.tolist(), [0, 1] * 15)
    for other in (frame, frame.drop(columns="kind"), frame.iloc[:, :80]):
        table = signals(saved(tmp_path / "other.csv", other))
        assert examples.source.windows(table)[..., 0].tolist() == takes.tolist()
