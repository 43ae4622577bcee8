"""Words: the bit strings that go into a circuit and come out of it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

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


def _spans(widths: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """For each field, the byte in which it starts, its place in that byte, and its mask."""
    for position, width in zip(accumulate(widths, initial=0), widths, strict=False):
        yield *divmod(position, 8), (1 << width) - 1


def _code_type(widths: Sequence[int]) -> np.dtype:
    return np.promote_types(np.uint16, np.min_scalar_type(2 ** int(max(widths)) - 1))


def from_fields(values: NDArray[np.integer], widths: Sequence[int]) -> Words:
    """Words from a column of integers for each field of up to 64 bits. Field 0 is lowest."""
    lanes, code_type = (
        np.zeros((byte_count(sum(widths)), len(values)), np.uint8),
        _code_type(widths),
    )
    for column, (first, place, mask) in zip(values.T, _spans(widths), strict=True):
        codes = column.astype(code_type) & mask
        lanes[first] |= codes.astype(np.uint8) << place
        for byte in range(1, byte_count(place + mask.bit_length())):
            lanes[first + byte] = codes >> 8 * byte - place
    return np.ascontiguousarray(lanes.T)


def to_fields(words: Words, widths: Sequence[int]) -> NDArray[np.unsignedinteger]:
    """The inverse of `from_fields`."""
    lanes = np.ascontiguousarray(words.T)
    columns = np.empty((len(widths), len(words)), _code_type(widths))
    for codes, (first, place, mask) in zip(columns, _spans(widths), strict=True):
        codes[:] = lanes[first] >> place
        for byte in range(1, byte_count(place + mask.bit_length())):
            codes |= lanes[first + byte].astype(codes.dtype) << 8 * byte - place
        codes &= mask
    return columns.T


def random_words(count: int, width: int, rng: np.random.Generator) -> Words:
    return from_bits(rng.integers(0, 2, (count, width), dtype=np.uint8))
