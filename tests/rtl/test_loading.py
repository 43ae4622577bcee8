"""Loads, at the pins of a board top."""

from dataclasses import replace

import numpy as np
import pytest
from random_models import random_forest

from gatewood.boards.board import load_board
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
