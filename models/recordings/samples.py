"""From a recording's values to the words that the core takes."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewood.models.encoding.raw import Declaration, Word
from gatewood.models.errors import InputError
from gatewood.models.progress import warn
from gatewood.models.recordings.source import Source

BITS, HEADROOM = 16, 2
"""Values in units get a word of so many bits, which holds so many times the largest."""
_WHOLE_WORDS = [Word(True, 16), Word(False, 16), Word(True, 24), Word(True, 32), Word(False, 32)]


class Extent(NamedTuple):
    """What some channels hold."""

    lows: NDArray
    highs: NDArray
    are_whole: NDArray[np.bool_]

    @classmethod
    def of(cls, parts: Iterable[NDArray]) -> "Extent":
        """Of arrays that have their channels last."""
        found = []
        for part in (part.reshape(-1, part.shape[-1]) for part in parts if part.size):
            is_whole = part == np.rint(part) if part.dtype.kind == "f" else np.ones_like(part[:1])
            found.append((part.min(axis=0), part.max(axis=0), is_whole.all(axis=0)))
        lows, highs, are_whole = np.array(found, float).swapaxes(0, 1)
        return cls(lows.min(axis=0), highs.max(axis=0), are_whole.all(axis=0))


def choose_words(
    extent: Extent, names: Sequence[str], declared: Declaration | None
) -> tuple[Word, ...]:
    if declared:
        words = declared.words(names)
        for name, word, low, high, is_whole in zip(names, words, *extent, strict=True):
            least, most = word.steps([low, high])
            if least < word.low or most > word.high:
                raise InputError(
                    f"channel {name!r} goes from {low:g} to {high:g}, which {word} does not hold; "
                    "give --inputs more bits or a larger step"
                )
            if word.step == 1 and not is_whole:
                raise InputError(
                    f"channel {name!r} has fractions, which {word} would lose; give --inputs the "
                    f"sensor's step too, as in {word}*{_step(max(-low, high), word.bits):g}"
                )
        return tuple(words)
    lows, highs = extent.lows[extent.are_whole], extent.highs[extent.are_whole]
    holding = (w for w in _WHOLE_WORDS if (lows >= w.low).all() and (highs <= w.high).all())
    whole = next(holding, None)
    return tuple(
        whole if whole and is_whole else Word(True, BITS, _step(max(-low, high), BITS))
        for low, high, is_whole in zip(*extent, strict=True)
    )


def word_of(dtype: np.dtype) -> Word | None:
    if dtype.kind == "b":
        return Word(False, 1)
    is_held = dtype.kind in "iu" and dtype.itemsize <= 4
    return Word(dtype.kind == "i", 8 * dtype.itemsize) if is_held else None


def word_type(source: Source) -> np.dtype:
    """The smallest that holds every word."""
    signed = any(word.signed for word in source.words)
    bits = max(word.bits + (signed and not word.signed) for word in source.words)
    return np.min_scalar_type(-(2 ** (bits - 1)) if signed else 2**bits - 1)


def full_scale(source: Source, depth: int | None) -> float:
    """The value that a sound's loudest sample has for a model, whatever the file's `depth`."""
    word = source.words[0]
    whole = 2 ** (min(word.bits, max(depth or BITS, BITS)) - 1)
    return source.full_scale or (whole if word.step == 1 else 1)


def as_integers(samples: NDArray, source: Source) -> NDArray:
    """From values with their channels last. Those past a word saturate, as a sensor's would."""
    if set(source.words) == {word_of(samples.dtype)}:
        return np.ascontiguousarray(samples, word_type(source))
    integers = np.empty(samples.shape, word_type(source))
    for channel, (name, word) in enumerate(zip(source.channels, source.words, strict=True)):
        values = samples[..., channel]
        steps = values if word.step == 1 and values.dtype.kind in "iu" else word.steps(values)
        if word.step == 1 and values.dtype.kind == "f" and (steps != values).any():
            raise InputError(
                f"channel {name!r} has fractions, such as {values[steps != values][0]:g}, but the "
                "model takes a sensor's whole numbers; give it those"
            )
        if steps.min() < word.low or steps.max() > word.high:
            warn(f"Values of channel {name!r} are past its word, {word}, and take its limit.")
            steps = word.integers(values)
        integers[..., channel] = steps
    return integers


def _step(peak: float, bits: int) -> float:
    """The finest round step with room to spare. A step of 1 would say that values are whole."""
    least = HEADROOM * peak / 2 ** (bits - 1)
    power = int(np.floor(np.log10(least)))
    steps = (float(f"{digit}e{power}") for digit in (1, 2, 5, 10, 20))
    return next(step for step in steps if least <= step != 1)
