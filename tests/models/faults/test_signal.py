"""A signal model's fault simulation against models with the faults in them."""

import numpy as np
import pytest
from random_signals import random_signal_model, random_windows

from gatewood.models.encoding.words import random_words, to_bits
from gatewood.models.faults import search
from gatewood.models.faults.checks import directed_checks

MODELS = {
    "classes": random_signal_model(1, trees=6),
    "scores": random_signal_model(2, trees=6, classes=2).deciding(scores=True),
    "a quantity": random_signal_model(3, trees=6, classes=0),
}


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_a_fault_shows_just_where_the_faulty_model_is_wrong(model):
    rng = np.random.default_rng(0)
    faults = model.faults(rng)
    inputs = model.to_words(random_windows(model.source.words, model.bank.window, 40, rng))
    shown = np.zeros((len(inputs), faults.count // 8 + 1), np.uint8)
    faults.simulate(faults.codes(inputs), np.arange(faults.count), shown)
    answers = model.evaluate(inputs)
    wrong = [(faults.faulty(i).evaluate(inputs) != answers).any(1) for i in range(faults.count)]
    assert 0.2 < np.any(wrong, axis=1).mean() < 1
    np.testing.assert_array_equal(to_bits(shown, faults.count), np.transpose(wrong))


def test_directed_windows_catch_far_more_than_as_many_random_ones(monkeypatch):
    monkeypatch.setattr(search, "SEARCH_WORK", 5e8)
    model = random_signal_model(1)
    checks = directed_checks(model)
    random = random_words(len(checks.directed), model.input_bits, np.random.default_rng(0))
    assert checks.coverage(checks.directed).caught > 1.5 * checks.coverage(random).caught
