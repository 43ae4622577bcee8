"""Signal models with every sort of part, made with no training."""

from dataclasses import replace

import numpy as np

from gatewood.models.encoding.raw import Word
from gatewood.models.encoding.targets import Classes, Quantity
from gatewood.models.recordings.source import Source
from gatewood.models.signal.bank import NO_REFERENCE, Bank, Channel, Comparison, Filter, Operation
from gatewood.models.signal.golden import SignalForest
from gatewood.models.signal.trees import MOST_LAG, Literal, Tree, pruned


def random_windows(words, window, count, rng):
    """Noise and tones, loud and soft."""
    lows, highs = np.array([(word.low, word.high) for word in words]).T
    shape = count, 1, len(words)
    tones = np.sin(np.arange(window)[:, None] * rng.uniform(0, 3, shape))
    waves = tones + rng.normal(0, 0.5, tones.shape) + rng.normal(0, 0.5, shape)
    swings = (highs - lows) * 2 ** rng.uniform(-5, -1, shape)
    return ((lows + highs) / 2 + swings * waves).round().clip(lows, highs).astype(np.int64)


def random_signal_model(
    seed=0, words=("int16", "uint12"), window=24, bits=16, filters=12, trees=12, classes=3, **rest
):
    """With no `classes`, it answers a quantity."""
    rng, words = np.random.default_rng(seed), tuple(map(Word.parse, words))
    channels = tuple(
        Channel(0 if word.signed else (word.high + 1) // 2, bits - word.bits + int(rng.integers(2)))
        for word in words
    )
    made = []
    for signal in range(len(words), len(words) + filters):
        operation = Operation(rng.integers(4))
        first, second = rng.integers(max(0, signal - 4), signal, size=2).tolist()
        if operation in (Operation.SUM, Operation.DIFFERENCE):
            delay = int(rng.integers(first == second, 2 + min(window // 4, 20)))
            made.append(Filter(operation, first, second, delay))
        else:
            made.append(Filter(operation, first, first, int(rng.integers(1, 6))))
    envelopes = [i for i, f in enumerate(made, len(words)) if f.operation == Operation.ENVELOPE]
    pairs = [(signal, NO_REFERENCE) for signal in range(len(words) + filters)]
    pairs += zip(envelopes[1:], envelopes, strict=False)
    bank = Bank(window, bits, channels, tuple(made), tuple(Comparison(*p, 0) for p in pairs))
    windows = random_windows(words, window, 32, rng)
    values = bank.operands(bank.blocks(windows))
    cuts = [int(np.quantile(row, rng.uniform(0.3, 0.8))) for row in values]
    comparisons = tuple(Comparison(*pair, cut) for pair, cut in zip(pairs, cuts, strict=True))

    def tree():
        lags = rng.integers(1 + min(MOST_LAG, bank.steps // 3), size=rng.integers(1, 4)).tolist()
        literals = (
            Literal(int(rng.integers(len(cuts))), lag, int(rng.integers(2))) for lag in lags
        )
        start = int(rng.integers(max(lags), 1 + bank.steps // 2))
        stop = int(rng.choice([bank.steps, rng.integers(start, bank.steps) + 1]))
        return Tree(start, stop, tuple(literals))

    bank, forest = pruned(replace(bank, comparisons=comparisons), [tree() for _ in range(trees)])
    model = SignalForest(
        source=Source(window=window, hop=window, words=words),
        bank=bank,
        trees=forest,
        votes=tuple(map(tuple, rng.integers(-31, 32, (trees, classes or 1)).tolist())),
        biases=(0,) * (classes or 1),
        target=Classes(tuple(range(classes))) if classes else Quantity(8, 0.0, 0.5),
        shift=0 if classes else 2,
        **rest,
    )
    means = model.counts(windows).mean(axis=1) @ model.vote_table
    return model.shifted((0 if classes else 512) - means.astype(int))
