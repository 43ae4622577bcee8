"""The signal model against its definition, written out sample by sample."""

import json
from dataclasses import replace

import numpy as np
import pytest
from random_signals import random_signal_model, random_windows

from gatewood.models.signal.bank import NO_REFERENCE, Operation
from gatewood.models.signal.golden import SignalForest

SHAPES = [
    {},
    {"words": ("int8",), "window": 131, "bits": 24, "filters": 30, "classes": 2},
    {"words": ("uint32", "int32", "uint1"), "window": 64, "bits": 12, "classes": 0},
    {"words": ("int24",), "window": 3, "bits": 24},
]


def plain_signals(bank, window):
    top = 2 ** (bank.bits - 1)
    signals = [
        [min(max((sample - offset) * 2 ** (shift + 32) >> 32, -top), top - 1) for sample in samples]
        for samples, (offset, shift) in zip(window.T.tolist(), bank.channels, strict=True)
    ]
    for operation, first, second, amount in bank.filters:
        a, b, y = signals[first], signals[second], []
        for t, value in enumerate(a):
            if operation == Operation.AVERAGE:
                y.append(y[-1] + (value - y[-1] >> amount) if t else value)
            elif operation == Operation.ENVELOPE:
                last = y[-1] if t else 0
                y.append(last + ((value if value >= 0 else ~value) - last >> amount))
            else:
                sign = 1 if operation == Operation.SUM else -1
                y.append(value + sign * b[t - amount] >> 1 if t >= amount else 0)
        signals.append(y)
    return signals


def logarithm(value):
    place = max(value, 1).bit_length() - 1
    return 8 * place + (value << 3 >> place & 7)


def plain_scores(model, window):
    bank, signals = model.bank, plain_signals(model.bank, window)

    def holds(comparison, step):
        signal, reference, threshold = bank.comparisons[comparison]
        time = bank.window - 1 - (bank.steps - 1 - step) * bank.stride
        if reference == NO_REFERENCE:
            return signals[signal][time] >= threshold
        return logarithm(signals[signal][time]) - logarithm(signals[reference][time]) >= threshold

    scores = np.array(model.biases)
    for (start, stop, literals), votes in zip(model.trees, model.votes, strict=True):
        steps = range(start, stop)
        fired = sum(all(holds(c, s - lag) == value for c, lag, value in literals) for s in steps)
        scores += fired * np.array(votes)
    return scores if model.has_scores else (scores >> model.shift).clip(0, 255)


@pytest.mark.parametrize("shape", SHAPES)
def test_scores_follow_the_definition_and_no_signal_overflows(shape):
    model, rng = random_signal_model(**shape), np.random.default_rng(1)
    corners = np.concatenate(list(model.corner_cases(rng).values()))
    usual = random_windows(model.source.words, model.bank.window, 35, rng)
    windows = np.concatenate([usual, model.to_windows(corners)])
    expected = np.array([plain_scores(model, window) for window in windows])
    assert (model.totals(model.to_words(windows)) == expected).all()
    assert len(np.unique(expected, axis=0)) > 5
    signals = np.array([plain_signals(model.bank, window) for window in windows])
    assert -(2 ** (model.bank.bits - 1)) <= signals.min() <= signals.max() < 2**model.bank.bits / 2


def test_a_beat_has_each_channel_in_its_own_word_with_the_first_lowest():
    model = random_signal_model(words=("int16", "uint12"), window=4)
    windows = np.array([[[-2, 0xABC], [1, 1], [0, 0], [0, 0]]])
    assert model.to_words(windows)[0, :8].tolist() == [0xFE, 0xFF, 0xBC, 0x0A, 1, 0, 1, 0]
    assert (model.to_windows(model.to_words(windows)) == windows).all()


def test_counts_are_the_firings():
    model = random_signal_model(window=100, trees=30)
    windows = random_windows(model.source.words, 100, 5, np.random.default_rng(0))
    assert (model.firings(windows).sum(axis=2) == model.counts(windows)).all()


@pytest.mark.parametrize("shape", SHAPES)
def test_a_model_comes_back_whole_from_its_file(shape):
    model = random_signal_model(**shape)
    assert SignalForest.from_json(json.loads(json.dumps(model.to_json()))) == model


def test_a_model_with_no_trees_answers_by_its_biases():
    model = random_signal_model()
    bank = replace(model.bank, filters=(), comparisons=())
    model = replace(model, bank=bank, trees=(), votes=(), biases=(0, 2, 1))
    assert model.scores(np.zeros((2, 24, 2), np.int16)).tolist() == [[0, 2, 1]] * 2
    assert model.scores(np.zeros((0, 24, 2), np.int16)).shape == (0, 3)
