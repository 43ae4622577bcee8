"""Words: the bit strings that go into a circuit and come out of it."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.uint8]
"""One word a row, least significant byte first. Bits past the word's width are zero."""


def byte_count(bits: int) -> int:
    return -(-bits // 8)


def from_bits(bits: NDArray) -> Words:
    """Words from a matrix of zeros and ones, in which column 0 is bit 0."""
    return np.packbits(bits, axis=1, bitorder="little")


def to_bits(words: Words, width: int) -> NDArray[np.uint8]:
    return np.unpackbits(words, axis=1, count=width, bitorder="little")


def from_ints(values: Iterable[int], width: int) -> Words:
    size = byte_count(width)
    content = bytearray().join(value.to_bytes(size, "little") for value in values)
    return np.frombuffer(content, np.uint8).reshape(-1, size)


def to_ints(words: Words) -> list[int]:
    return [int.from_bytes(word.tobytes(), "little") for word in words]


def _bit_sources(widths: Sequence[int]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each bit of a word, its field and its place in that field."""
    field = np.repeat(np.arange(len(widths)), widths)
    return field, np.arange(len(field)) - np.searchsorted(field, field)


def from_fields(values: NDArray[np.integer], widths: Sequence[int]) -> Words:
    """Words from one column of integers for each field. Field 0 takes the lowest bits."""
    field, place = _bit_sources(widths)
    return from_bits((values[:, field] >> place.astype(values.dtype)) & 1)


def to_fields(words: Words, widths: Sequence[int]) -> NDArray[np.int64]:
    """The unsigned value of each field of each word."""
    field, place = _bit_sources(widths)
    weighted = to_bits(words, len(field)).astype(np.int64) << place
    return np.add.reduceat(weighted, np.flatnonzero(place == 0), axis=1)


def random_words(count: int, width: int, rng: np.random.Generator) -> Words:
    return from_bits(rng.integers(0, 2, (count, width), dtype=np.uint8))
