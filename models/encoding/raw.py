"""Raw words: the integers that a sensor or a program already has, as `--inputs` declares them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gatewood.models.errors import InputError

MOST_BITS = 32
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?"
_WORD = re.compile(rf"(u?)int(\d{{1,9}})(?:\s*\*\s*({_NUMBER})(?:\s*/\s*({_NUMBER}))?)?", re.I)


@dataclass(frozen=True)
class Word:
    """An integer type, two's complement if signed. A word times its step is a column's value."""

    signed: bool
    bits: int
    step: float = 1

    def __post_init__(self) -> None:
        if not 1 <= self.bits <= MOST_BITS:
            raise InputError(f"{self} has {self.bits} bits; a word has 1 to {MOST_BITS}")
        if not 0 < self.step < np.inf:
            raise InputError(f"the step of {self} must be a number above 0")

    def __str__(self) -> str:
        step = "" if self.step == 1 else f"*{self.step}".removesuffix(".0")
        return f"{'int' if self.signed else 'uint'}{self.bits}{step}"

    @classmethod
    def parse(cls, text: str) -> Self:
        """The inverse of `str`. A step may also be a fraction, as in `int16*1/256`."""
        if not (match := _WORD.fullmatch(text.strip())):
            raise InputError(
                f"{text!r} is not a word; write one as int16, uint12 or, with a step, int16*0.001"
            )
        unsigned, bits, over, under = match.groups()
        divisor = Fraction(under or 1)
        return cls(not unsigned, int(bits), float(divisor and Fraction(over or 1) / divisor))

    @property
    def low(self) -> int:
        return -(2 ** (self.bits - 1)) if self.signed else 0

    @property
    def high(self) -> int:
        return self.low + 2**self.bits - 1

    def steps(self, values: ArrayLike) -> NDArray[np.float64]:
        """The nearest whole number of steps, halves going up. It may be NaN, or past the word."""
        with np.errstate(over="ignore"):
            return np.floor(np.asarray(values, float) / self.step + 0.5)

    def integers(self, values: ArrayLike) -> NDArray[np.int64]:
        """The word nearest to each value, of which none may be missing."""
        return self.steps(values).clip(self.low, self.high).astype(np.int64)

    def to_patterns(self, integers: ArrayLike) -> NDArray[np.int64]:
        """The bits of each integer, as an unsigned number."""
        return np.asarray(integers, np.int64) & 2**self.bits - 1

    def from_patterns(self, patterns: ArrayLike) -> NDArray[np.int64]:
        return self.to_patterns(np.asarray(patterns, np.int64) - self.low) + self.low


@dataclass(frozen=True)
class Declaration:
    """The words of some columns by name, and a word for all the others."""

    default: Word | None
    named: tuple[tuple[str, Word], ...] = ()

    @classmethod
    def parse(cls, given: str | Mapping[Any, str]) -> Self:
        """From `int16`, `x=uint12,y=int16*0.001` or `int16,x=uint12`; or from a dictionary."""
        if not isinstance(given, str):
            return cls(None, tuple((str(name), Word.parse(word)) for name, word in given.items()))
        first, _, rest = given.partition(",")
        default = Word.parse(first) if _WORD.fullmatch(first.strip()) or "=" not in given else None
        named, rest = [], rest if default else given
        while rest.strip():
            # A name may hold commas and equals signs, so only a word ends an entry.
            entry = re.match(r"(.*?)=([^,=]*)(?:,|$)", rest, re.S)
            if not entry:
                raise InputError(
                    f"{rest.strip()!r} in --inputs names no column; write COLUMN=WORD, and put "
                    "the word for all other columns first"
                )
            named.append((entry[1].strip(), Word.parse(entry[2])))
            rest = rest[entry.end() :]
        return cls(default, tuple(named))

    def words(self, columns: Sequence[str]) -> list[Word]:
        """The word of each column, in their order."""
        # Only training asks, and pandas is slow to import.
        from gatewood.models.data.columns import listed

        chosen: dict[str, Word] = {}
        for name, word in self.named:
            if name not in columns:
                raise InputError(
                    f"--inputs names {name!r}, which is not an input; the inputs are "
                    f"{listed(list(columns))}"
                )
            if chosen.setdefault(name, word) != word:
                raise InputError(f"--inputs gives {name!r} two words, {chosen[name]} and {word}")
        if self.default:
            return [chosen.get(name, self.default) for name in columns]
        if lacking := [name for name in columns if name not in chosen]:
            raise InputError(
                f"--inputs gives no word for {listed(lacking)}; name each, leave it out with "
                "--ignore, or start with a word for all other columns, as in int16,COLUMN=uint12"
            )
        return [chosen[name] for name in columns]
