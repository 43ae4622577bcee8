"""Applying fields to rows: the codes that go into input words."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype

from gatewood.models.data.columns import listed, match_labels
from gatewood.models.data.table import as_table
from gatewood.models.data.values import as_numbers
from gatewood.models.encoding.encoder import Encoder
from gatewood.models.encoding.fields import CategoryField, Field, NumericField, RankField, RawField
from gatewood.models.encoding.matching import matched_columns
from gatewood.models.errors import InputError
from gatewood.models.kernels import inline_kernel, kernel
from gatewood.models.progress import log
from gatewood.models.threads import in_blocks

KERNEL_TYPES = [np.dtype(kind) for kind in (np.uint8, np.float32, np.float64)]
BLOCK_CELLS = 2**19
TILE_ROWS = 128
"""So many rows stay in the cache, whichever way the matrix lies in memory."""

Encoded = tuple[NDArray, dict[str, int]]
"""One row of codes for each field, and how many values of each column had no code."""


def encode_rows(encoder: Encoder, rows: Any) -> NDArray:
    if encoder.is_raw:
        return _encode_raw(encoder, rows)
    if _is_plain_matrix(encoder, rows):
        codes, strays = encode_matrix(encoder, rows)
    else:
        codes, strays = encode_features(encoder.fields, matched_columns(encoder, as_table(rows))[0])
    if strays:
        log.info(
            "Values out of range or unseen: %s, in %s. Such a number takes the nearest code, "
            "and such a category counts as missing.",
            f"{sum(strays.values()):,}",
            listed(list(strays), most=4),
        )
    return codes


def _encode_raw(encoder: Encoder, rows: Any) -> NDArray:
    """A column that only names the rows may be text, or absent, so its word is always 0."""
    left_out = set(encoder.identifiers)
    if _is_plain_matrix(encoder, rows):
        columns: Any = dict(zip(encoder.columns, rows.T, strict=True))
    else:
        columns = matched_columns(encoder, as_table(rows))[0]
    read = {name: columns[name] for name in encoder.columns if name not in left_out}
    for name, values in read.items():
        if (missing := np.asarray(pd.isna(values))).any():
            place = as_table(rows).place(int(missing.argmax()))
            raise InputError(
                f"{place} of column {name!r} is missing, and a raw word cannot be; "
                "write the number that the chip gets in its place"
            )
    codes, strays = _raw_codes(encoder.fields, read)
    if strays:
        log.info(
            "Values that their words cannot hold: %s, in %s. Each takes the nearest word.",
            f"{sum(strays.values()):,}",
            listed(list(strays), most=4),
        )
    return codes


def _raw_codes(fields: Sequence[Any], columns: Any) -> Encoded:
    count = len(columns[next(iter(columns))])
    kind = np.uint16 if max(field.width for field in fields) <= 16 else np.uint32
    codes, strays = np.empty((len(fields), count), kind), {}
    for row, field in zip(codes, fields, strict=True):
        word = field.word
        steps = word.steps(columns.get(field.column, [0])) - word.low
        row[:] = held = steps.clip(0, field.top)
        if beyond := int(np.count_nonzero(held != steps)):
            strays[field.column] = beyond
    return codes, strays


def _is_plain_matrix(encoder: Encoder, rows: Any) -> bool:
    """Such rows need no table, which takes longer to make than a forest takes to answer."""
    return (
        type(rows) is np.ndarray
        and rows.dtype in KERNEL_TYPES
        and rows.shape[1:] == (len(encoder.columns),)
        and len(rows) > 0
        and all(isinstance(field, NumericField | RawField) for field in encoder.fields)
    )


def encode_matrix(encoder: Encoder, matrix: NDArray) -> Encoded:
    """For an encoder of numbers alone, and a matrix of all its columns."""
    places = {column: place for place, column in enumerate(encoder.columns)}
    return _encode_numbers(encoder.fields, matrix, [places[f.column] for f in encoder.fields])


def encode_features(fields: Sequence[Field], features: pd.DataFrame) -> Encoded:
    if isinstance(fields[0], RawField):
        return _raw_codes(fields, features)
    names = [field.column for field in fields if isinstance(field, NumericField)]
    codes, strays = _encode_numbers(fields, *_matrix(features, names))
    for row, field in zip(codes, fields, strict=True):
        if isinstance(field, RankField):
            row[:] = field.codes(
                as_numbers(features[field.column]).to_numpy(float, na_value=np.nan)
            )
        elif isinstance(field, CategoryField):
            found = match_labels(features[field.column], field.categories)
            row[:] = np.where(found < 0, field.missing_code, found)
            if unseen := int(((found < 0) & features[field.column].notna()).sum()):
                strays[field.column] = unseen
    return codes, strays


def _matrix(features: pd.DataFrame, names: list[str]) -> tuple[NDArray, Sequence[int]]:
    """A matrix that holds the named columns, and their places in it. Pictures are not copied."""
    if set(features.dtypes) in ({kind} for kind in KERNEL_TYPES):
        return features.to_numpy(), features.columns.get_indexer(names)
    numbers = features[list(dict.fromkeys(names))].copy(deep=False)
    for name in [name for name, dtype in numbers.dtypes.items() if not is_numeric_dtype(dtype)]:
        numbers[name] = as_numbers(numbers[name])
    return numbers.to_numpy(float, na_value=np.nan), numbers.columns.get_indexer(names)


def _encode_numbers(fields: Sequence[Field], matrix: NDArray, places: Sequence[int]) -> Encoded:
    """Fills in the rows of the numeric fields, whose columns are at `places` in the matrix."""
    codes = np.empty((len(fields), len(matrix)), np.uint16)
    numeric = [(row, f) for row, f in enumerate(fields) if isinstance(f, NumericField)]
    rules = np.array(
        [(f.offset, f.scale, f.least_code, f.top, f.missing_code) for _, f in numeric],
        float,
    ).reshape(-1, 5)
    routes = np.array([places, [row for row, _ in numeric]], np.uint64)
    # numba would compile again for a matrix that can be written.
    matrix = matrix.view()
    matrix.flags.writeable = False
    if matrix.dtype == np.uint8:
        work = partial(_look_up, matrix, routes, _byte_tables(rules), codes)
    else:
        work = partial(_quantise, matrix, routes, rules, codes)
    strays = np.sum(in_blocks(work, len(matrix), max(1024, BLOCK_CELLS // len(fields))), axis=0)
    # A column's widest range holds its others, so a value has no code only if it has none there.
    least: dict[str, int] = {}
    for (_, field), count in zip(numeric, strays.tolist(), strict=True):
        least[field.column] = min(count, least.get(field.column, count))
    return codes, {column: count for column, count in least.items() if count}


@inline_kernel
def _coded(value: Any, rule: tuple) -> tuple[np.int32, bool]:
    """The value's code, and whether it is out of range."""
    offset, scale, least, most, missing = rule
    code = np.floor((value - offset) * scale)
    clipped = np.int32(missing if np.isnan(code) else min(max(code, least), most))
    return clipped, (code < least) | (code > most + 1)


@kernel
def _quantise(
    matrix: NDArray, routes: NDArray, rules: NDArray, codes: NDArray, rows: slice
) -> NDArray[np.int64]:
    values, strays = np.empty(TILE_ROWS, matrix.dtype), np.zeros(len(rules), np.int64)
    for start in range(rows.start, min(rows.stop, len(matrix)), TILE_ROWS):
        tile = matrix[start : min(start + TILE_ROWS, rows.stop)]
        for index in range(len(rules)):
            offset, scale, least, most, missing = rules[index]
            column, into, count = tile[:, routes[0, index]], codes[routes[1, index], start:], 0
            for row in range(len(tile)):
                values[row] = column[row]
            for row in range(len(tile)):
                into[row], stray = _coded(values[row], (offset, scale, least, most, missing))
                count += stray
            strays[index] += count
    return strays


@kernel
def _byte_tables(rules: NDArray) -> NDArray[np.uint32]:
    """For each rule and each byte: the code, and above it a bit for being out of range."""
    tables = np.empty((len(rules), 256), np.uint32)
    for index in range(len(rules)):
        offset, scale, least, most, missing = rules[index]
        for byte in range(256):
            code, stray = _coded(np.int32(byte), (offset, scale, least, most, missing))
            tables[index, byte] = code | stray << 16
    return tables


@kernel
def _look_up(
    matrix: NDArray, routes: NDArray, tables: NDArray, codes: NDArray, rows: slice
) -> NDArray[np.int64]:
    strays, stop = np.zeros(len(tables), np.int64), min(rows.stop, len(matrix))
    for start in range(rows.start, stop, TILE_ROWS):
        for index in range(len(tables)):
            place, field, count = routes[0, index], routes[1, index], 0
            for row in range(np.uint64(start), np.uint64(min(start + TILE_ROWS, stop))):
                codes[field, row] = entry = tables[index, matrix[row, place]]
                count += entry >> 16
            strays[index] += count
    return strays
