"""The choices that training takes, and their limits."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

from gatewood.models.errors import InputError

RULES = ("denoising", "pseudo-inverse", "storkey", "hebb", "dense")
UPDATES = ("index", "random", "synchronous")
DEFAULT_WEIGHT_BITS = 4
DEFAULT_MAX_STEPS = 32
DEFAULT_DENSE_MAX_STEPS = 4
"""A dense memory settles in a step or two, and a host must allow time for every step."""

MAX_UNITS = 16_384
MAX_MATRIX_UNITS = 1024
MAX_PATTERNS = 2048
MAX_STORED_BITS = 2**20


@dataclass(frozen=True, kw_only=True)
class Settings:
    rule: str | None = None
    weight_bits: int | None = None
    weights: Any = None
    """The user's own matrix, in place of a rule."""
    update: str = "index"
    max_steps: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.rule not in (None, *RULES):
            raise InputError(f"there is no rule {self.rule!r}; choose from {', '.join(RULES)}")
        if self.update not in UPDATES:
            raise InputError(f"update is {self.update!r}; choose from {', '.join(UPDATES)}")
        for name, value, least, most in [
            ("the weight bits", self.weight_bits, 2, 8),
            ("the step limit", self.max_steps, 1, 1000),
            ("the seed", self.seed, 0, 2**64 - 1),
        ]:
            if value is not None and not (
                isinstance(value, Integral) and least <= int(value) <= most
            ):
                raise InputError(
                    f"{name} must be a whole number from {least} to {most:,}, not {value!r}"
                )
        if self.rule and self.weights is not None:
            raise InputError("your own weights need no learning rule; give one or the other")
        if self.rule == "dense" and self.weight_bits:
            raise InputError("a dense memory has no weights; leave out the weight bits")
