"""What a column of text holds, judged by all its cells: numbers in a notation, or categories."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gatewood.models.data.notation import Notation
from gatewood.models.data.numerals import (
    DIGITS,
    DURATION,
    LARGEST_SHARE,
    MULTIPLES,
    NUMBER,
    TWO_WAY,
    Parts,
    matches,
    plain_numbers,
    read_numbers,
    take_apart,
    unwrapped,
)
from gatewood.models.errors import InputError
from gatewood.models.progress import warn

NO_VALUE = [
    *("", "?", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "null", "\\n"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
]
NO_NUMBER = [*NO_VALUE, "none", "nil", "missing", "unknown", ".", "-", "--", "\u2013", "\u2014"]
"""Missing among numbers. Among words, the additions are as likely to be categories."""
MOST_CODES = 20
"""So few different cells may well be codes, whatever they look like."""
_ANY_NUMBER = re.compile("|".join(NUMBER.values()))
_CURRENCY = "USD|EUR|GBP|JPY|CNY|RMB|INR|CHF|CAD|AUD|BRL|SEK|NOK|DKK|PLN|ZAR|R|Rs|Rp|RM|kr|US"

Place = Callable[[int], str]
"""Names the line or row of a column's cell, given its index."""


def is_number(cell: str) -> bool:
    return bool(_ANY_NUMBER.match(cell))


def is_word(cell: str) -> bool:
    return cell.lower() not in NO_NUMBER and not is_number(cell)


def decimal_mark(cells: list[str], usual: str | None) -> str | None:
    """The mark that most cells prove, as 1,5 and 0.125 do and 1,234 does not, else the usual."""
    text = pa.array(cells, pa.string())
    if lead := matches(text, NUMBER["."]).sum() - matches(text, NUMBER[","]).sum():
        return "." if lead > 0 else ","
    # Where no number has a comma, 1.234 is not in the thousands.
    return usual if usual == "." or any("," in cell and is_number(cell) for cell in cells) else None


def parse_column(
    cells: pa.ChunkedArray, name: str, mark: str | None, place: Place | None
) -> tuple[NDArray | pd.Categorical, Notation | None]:
    """A column's values, and their notation if they are numbers. `mark` is the file's, if known.

    Slips and doubts are reported by their `place`. Without one they are left for a model to judge.
    """
    if not _are_padded_codes(cells):
        with suppress(pa.ArrowInvalid):
            values, own = plain_numbers(cells, mark), mark or "."
            # The first cells spare most columns a search.
            if not any(pc.any(pc.match_substring(c, own)).as_py() for c in (cells[:100], cells)):
                return values, Notation(own)
            if place and own == "." and matches(cells[:100], r"^-?\d{0,3}(\.\d{3})?$").all():
                _report_doubtful_mark(cells, name, mark, place)
            return values, Notation(own, own)
        distinct, index = distinct_cells(cells)
        if matches(distinct[:1000], r"(?i)\d|inf").any():
            first = (lambda row: place(int(np.argmax(index == row)))) if place else None
            counts = np.bincount(index)
            found = _durations(distinct) or _wrapped_numbers(distinct, counts, name, mark)
            if found := found or _numbers(distinct, counts, name, mark, first):
                is_whole = (np.abs(found[0]) < 2**53).all() and not (found[0] % 1).any()
                return found[0].astype(np.int64 if is_whole else float)[index], found[1]
    # With nothing beside it, "None" may be either. Only the model knows.
    column = categories(cells)
    if place and len(column.categories):
        _report_doubtful_words(cells, column, name)
    return (column if len(column.categories) else np.full(len(cells), np.nan)), None


def distinct_cells(cells: pa.ChunkedArray) -> tuple[pa.Array, NDArray]:
    """The different cells, trimmed, and null if they stand for no number; and which each is."""
    coded = cells.combine_chunks().dictionary_encode()
    distinct = pc.utf8_trim_whitespace(coded.dictionary)
    missing = pc.is_in(pc.utf8_lower(distinct), pa.array(NO_NUMBER))
    return pc.if_else(missing, None, distinct), coded.indices.to_numpy()


def categories(
    cells: pa.ChunkedArray, known: Collection | None = None, absent: Collection[str] = NO_VALUE
) -> pd.Categorical:
    """The cells as spelt. Words for `absent` are missing, unless they are `known` categories."""
    distinct = cells.unique()
    trimmed = pc.utf8_trim_whitespace(distinct).to_pylist()
    words = pd.Series([normalize("NFC", word) for word in trimmed], dtype=object)
    missing = words.str.lower().isin(absent)
    if known is None:
        # Among codes such as EU and APAC, NA is one more code.
        known = ["NA"] if words[~missing].str.fullmatch("[A-Z]{2,}").all() else []
    kept = pd.Categorical(words.mask(missing & ~words.isin(known)))
    return kept.take(pc.index_in(cells, distinct).to_numpy())


def _are_padded_codes(cells: pa.ChunkedArray) -> bool:
    """Whether only leading zeros tell some cells apart, as in 01 and 001."""
    if not matches(cells[:100], r"^0\d+$").any() or len(distinct := cells.unique()) > MOST_CODES:
        return False
    codes = distinct.filter(matches(distinct, r"^\d+$"))
    return len(pc.utf8_ltrim(codes, "0").unique()) < len(codes)


def _durations(cells: pa.Array) -> tuple[NDArray, Notation] | None:
    """Seconds, from many cells such as 1:23:45. If they are in order, they are a clock's."""
    first, notation = cells[:1000].drop_null(), Notation(seen=".", unit="s")
    if len(first) <= MOST_CODES or not matches(first, DURATION).all():
        return None
    steps = np.sign(np.diff(read_numbers(first, take_apart(first), notation)))
    if abs(steps.mean()) > 0.5 or not matches(cells.drop_null(), DURATION).all():
        return None
    return read_numbers(cells, take_apart(cells), notation), notation


def _wrapped_numbers(
    cells: pa.Array, counts: NDArray, name: str, mark: str | None
) -> tuple[NDArray, Notation] | None:
    """Many numbers amid the same text, where that is no plain prefix or unit."""
    if len(words := cells[:1000].drop_null().to_pylist()) <= MOST_CODES:
        return None
    # Digits of their own would make the text part of a date or an address.
    before = re.findall(r"^(?:[^\d+-]|(?<=[^\W\d])\d+(?=[^\d.,]))*", _shared_start(words))[0]
    after = re.findall(r"^\D*", _shared_start([word[::-1] for word in words]))[0][::-1]
    if not (before or after):
        return None
    if matches(take_apart(pa.array(words)).digits, ".").all() and not re.search(r"\d ", before):
        return None
    bare = unwrapped(cells, before, after)
    found = _numbers(bare, counts, name, mark, None)
    if not found or (matches(bare, r"^0\d").any() and not found[1].hexadecimal):
        return None
    return found[0], replace(found[1], before=before, after=after)


def _shared_start(words: list[str]) -> str:
    pairs = takewhile(lambda pair: pair[0] == pair[1], zip(min(words), max(words), strict=False))
    return "".join(first for first, _ in pairs)


def _numbers(
    cells: pa.Array, counts: NDArray, name: str, mark: str | None, place: Place | None
) -> tuple[NDArray, Notation] | None:
    """The values of distinct cells, of which the column has `counts`, unless they are words."""
    present = np.asarray(cells.is_valid())
    # The first cells spare a long column of dates or names from being taken apart.
    if len(cells) > 1000 and not _notation_may_fit(cells[:1000]):
        return None
    parts = take_apart(cells)
    notation = _notation(cells, parts, mark)
    values = read_numbers(cells, parts, notation)
    if not notation.hexadecimal:
        values[~parts.prefix.isin(["", notation.prefix]) & ~matches(cells, "days? ")] = np.nan
        if not notation.unit:
            many = present.sum() > MOST_CODES
            values[~parts.unit.isin(["", "%", *(MULTIPLES if many else [])])] = np.nan
    words = present & np.isnan(values)
    if not words.any():
        if place and "." not in notation.seen.replace(notation.mark, ""):
            _report_doubtful_mark(parts.digits.filter(present), name, mark, _among(present, place))
        return values, notation
    if place and counts[words].sum() <= counts[present & ~words].sum():
        row = int(words.argmax())
        problem = f"{place(row)}: {cells[row].as_py()!r} in column {name!r} is not a number"
        numbers, slips = counts[present & ~words].sum(), counts[words].sum()
        has_fractions = matches(parts.digits, "[.,][0-9]")[~words].any()
        is_varied = np.sum(present & ~words) > MOST_CODES and numbers >= 20 * slips
        is_lone = slips == 1 and numbers >= 100 and not re.match("[0-9<>]", cells[row].as_py())
        if (has_fractions or is_varied or is_lone) and words.sum() <= 10:
            raise InputError(f"{problem} like the others; correct it, or leave the cell empty")
        warn(f"{problem} like the others, so the whole column is read as categories")
    return None


def _notation_may_fit(cells: pa.Array) -> bool:
    return bool(matches(take_apart(cells).digits, ".").any() or matches(cells, "days? ").any())


def _among(rows: NDArray[np.bool_], place: Place) -> Place:
    return lambda index: place(np.flatnonzero(rows)[index])


def _notation(cells: pa.Array, parts: Parts, mark: str | None) -> Notation:
    """The notation that suits the most of these distinct cells."""
    if _are_hexadecimal(cells.drop_null()):
        return Notation(hexadecimal=True)
    usable = matches(parts.digits, ".")
    digits = parts.digits.filter(usable)
    # The file's mark holds, unless more of this column's cells prove the other.
    marks = ",." if mark == "," else ".,"
    own = max(marks, key=lambda mark: matches(digits, f"^{DIGITS[mark]}$").sum())
    seen = "".join(mark for mark in ".," if matches(digits, f"[{mark}]").any())
    is_measured = bool(seen) or parts.negative.any()

    def commonest(affixes: pd.Categorical) -> str:
        """An affix that few cells have is a slip, or makes a code such as 5more."""
        found = pd.Series(affixes[usable & (affixes != "")]).value_counts()
        is_varied = is_measured or len(digits) > MOST_CODES
        is_usual = found.sum() == len(digits) or (found.sum() >= 3 and is_varied)
        return found.index[0] if found.sum() and is_usual else ""

    prefix, unit = commonest(parts.prefix), commonest(parts.unit)
    # Letters before numbers make names, such as v1.2 or P0001, if those are few, padded or count.
    is_plenty = len(digits) > MOST_CODES and not matches(digits, r"^0\d").any()
    is_plenty &= len(digits) > 5 * MOST_CODES or not matches(digits, "^1$").any()
    is_tag = re.fullmatch(f".*[:=]|({_CURRENCY})\\.?", prefix)
    if not (is_tag or parts.negative.any() or (is_plenty and (is_measured or not unit))):
        prefix = ""
    units = set(parts.unit[usable])
    if len(units) > 1 and units <= {"", *MULTIPLES}:
        unit = ""
    elif "%" in units and units <= {"", "%"}:
        bare = read_numbers(cells, parts, Notation(own, seen))[usable & (parts.unit == "")]
        unit = "" if (np.abs(bare) > LARGEST_SHARE).any() else "%"
    notation = Notation(own, seen, prefix, unit)
    return replace(notation, unit="s") if matches(cells, r"^\d+ days? \d+:").any() else notation


def _are_hexadecimal(cells: pa.Array) -> bool:
    """Codes such as A1 or 12F are not, since no cell beside them is of digits alone."""
    if matches(cells, "^0[xX][0-9a-fA-F]{1,16}$").all():
        return True
    has_letters = ~matches(cells, r"^\d+$")
    is_padded = matches(cells, "^0.").any() and len(pc.utf8_length(cells).unique()) == 1
    is_varied = len(cells) > MOST_CODES and has_letters.mean() > 0.1
    return bool(
        matches(cells, "^([0-9A-F]{1,8}|[0-9a-f]{1,8})$").all()
        and not matches(cells, r"^\d+([eE]\d+)?$").all()
        and (is_padded or (is_varied and matches(cells, r"^\d+$|\d[a-fA-F]+\d").any()))
    )


def _report_doubtful_mark(digits: pa.Array, name: str, mark: str | None, place: Place) -> None:
    """Speak up if every number with a mark could be read both ways, as 1.250 and 1,250 can."""
    digits = pc.utf8_ltrim(digits, "-")
    marked = matches(digits, "[.,]")
    if mark == "," or not marked.any() or not matches(digits, TWO_WAY)[marked].all():
        return
    row = int(marked.argmax())
    cell = digits[row].as_py()
    # A program that writes 1.250 for a fraction would write 950.000, and not 950.
    is_odd = matches(digits, r"^[1-9]\d\d?$").any() and matches(digits, r"\.\d\d0$").any()
    doubt = (
        f"{place(row)}: the {'comma' if ',' in cell else 'point'} of {cell!r} in column {name!r} "
        "may mark decimals or thousands"
    )
    if mark is None and (is_odd or "," in cell):
        raise InputError(f"{doubt}; save the file with decimal points and no thousands marks")
    if is_odd or (mark is None and matches(digits, "00$")[marked].all()):
        warn(f"{doubt}, and is read as a decimal point")


def _report_doubtful_words(cells: pa.ChunkedArray, column: pd.Categorical, name: str) -> None:
    words = pd.Series(pc.utf8_trim_whitespace(cells.unique()).unique().to_pylist(), dtype=object)
    kept = words[words.isin(column.categories)]
    if not kept.str.lower().isin(NO_NUMBER).all():
        for word in words[words.str.lower().isin(["na", "nan", "null", "none"])]:
            is_kept = word in column.categories
            reading = "a category, not as a missing value" if is_kept else "a missing value"
            warn(f"{word!r} in column {name!r} is read as {reading}")
    plain = kept.str.normalize("NFKC").str.lower().str.removesuffix(".")
    if (repeats := plain[plain.duplicated()]).size:
        first, second = kept[plain == repeats.iloc[0]].iloc[:2]
        warn(f"column {name!r} has both {first!r} and {second!r}, which count as different")
