"""Loads, at the pins of a board top."""

from dataclasses import replace

import numpy as np
import pytest
from emulators import PATIENT, emulator
from random_memories import random_cues, random_memory
from random_models import random_forest

from gatewood.boards.board import load_board
from gatewood.boards.driver import Device
from gatewood.boards.session import LinkError
from gatewood.flows.simulate import simulate
from gatewood.models.encoding.words import random_words
from gatewood.models.errors import InputError
from gatewood.models.modelfile import save_model
from gatewood.rtl.core import CoreOptions, plan_core
from gatewood.rtl.link.loading import description, plan_load

BOARD = load_board("icebreaker")
FORESTS = [random_forest(seed, trees=2, fields=3) for seed in range(3)]


def small(**options):
    """A board that has room for few instructions is quick to simulate."""
    roomy = CoreOptions(board=BOARD, reloadable=True, **options)
    return replace(roomy, capacity={**plan_core(FORESTS[0], roomy).capacity, "instructions": 256})


@pytest.mark.parametrize(("link", "baud"), [("uart", 3_000_000), ("spi", None)])
def test_cut_and_damaged_loads_never_give_a_wrong_answer(link, baud, tmp_path, monkeypatch):
    for index, forest in enumerate(FORESTS):
        save_model(forest, tmp_path / f"{(index - 1) % len(FORESTS)}.model")
    monkeypatch.setenv("LOADED_MODELS", str(tmp_path))
    monkeypatch.setenv("CUT_LOADS", "9")
    inputs = random_words(2, FORESTS[0].input_bits, np.random.default_rng(0))
    settings = {"options": small(link=link), "baud": baud, "test_modules": ["cut_loads"]}
    summary = simulate(FORESTS[0], inputs, level="board", clocks=20_000, **settings)
    assert sum(summary["held"].values()) == 9
    assert summary["held"]["none"] >= 5


def test_a_model_that_does_not_fit_is_refused_with_both_sizes():
    described = description(plan_core(FORESTS[0], small()))
    with pytest.raises(InputError, match=r"needs [\d,]+ instructions, and the build holds 256"):
        plan_load(random_forest(0, trees=200, fields=3), described)
    with pytest.raises(InputError, match="its kind is hopfield, and the build's is aln"):
        plan_load(random_memory(0), described)


def test_one_more_pattern_is_all_that_is_sent(tmp_path, run):
    whole = random_memory(0, units=64, form="dense", patterns=6, max_steps=2)
    fewer, other = (replace(whole, patterns=part) for part in np.split(whole.patterns, [5]))
    cues = whole.cue_words(np.vstack([whole.patterns[-1:], random_cues(whole, 1)]))
    arguments = "--reloadable", "--baud", "3000000"
    with emulator(fewer, tmp_path, *arguments) as (_, port):
        with Device(fewer, port, timeout=PATIENT) as device:
            nothing_new, one_more = device.load(fewer), device.load(whole)
            assert np.array_equal(device.evaluate(cues), whole.evaluate(cues))
            assert 64 / 8 <= one_more - nothing_new < 2 * 64 / 8
            with pytest.raises(InputError, match="does not fit"):
                device.load(random_memory(0, units=64, form="dense", patterns=99, max_steps=2))
            assert np.array_equal(device.evaluate(cues), whole.evaluate(cues))
        save_model(other, tmp_path / "other")
        run(f"load {tmp_path / 'other'} --port {port} --timeout {PATIENT}")
        with pytest.raises(LinkError, match="the board holds the model"):
            Device(whole, port, timeout=PATIENT)
        with Device(other, port, timeout=PATIENT) as device:
            assert np.array_equal(device.evaluate(cues), other.evaluate(cues))
