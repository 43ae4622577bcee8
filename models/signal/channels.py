"""Scaling each channel to a signal's range."""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.encoding.raw import Word
from gatewood.models.signal.bank import Channel

SAMPLES_SEEN = 200_000
OUTLIERS = 0.0005
FAR_FROM_ZERO = 3
"""A channel is centred if its middle is this many times as far from zero as from its extremes."""
WIDE_BITS = 16
"""Each two bits beyond these give a bit of room for louder samples than training saw."""


def scaled_channels(windows: NDArray, words: tuple[Word, ...], bits: int) -> tuple[Channel, ...]:
    """A word is taken whole where that wastes few bits, since it then needs no clipping."""
    samples = windows.reshape(-1, len(words))
    some = samples[:: len(samples) // SAMPLES_SEEN | 1].astype(float)
    lows, highs = np.quantile(some, [OUTLIERS, 1 - OUTLIERS], axis=0)
    room, channels = max(0, bits - WIDE_BITS) // 2, []
    for word, low, high in zip(words, lows, highs, strict=True):
        middle, reach = (low + high) / 2, max(1, (high - low) / 2)
        grain = 2 ** int(np.log2(reach))
        offset = round(middle / grain) * grain if abs(middle) > FAR_FROM_ZERO * reach else 0
        offset = min(max(offset, word.low), word.high)
        peak, extreme = (
            max(offset - low, high - offset),
            max(offset - word.low - 1, word.high - offset),
        )
        needed = min(int(peak).bit_length() + room, extreme.bit_length())
        channels.append(Channel(offset, bits - 1 - needed))
    return tuple(channels)
