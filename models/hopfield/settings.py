"""The choices that training takes, and their limits."""

from dataclasses import KW_ONLY
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from annotated_types import Interval

from gatewood.models.settings import Option, Seeded, declared

Rule = Literal["denoising", "pseudo-inverse", "storkey", "hebb", "dense"]
RULES = get_args(Rule)
DEFAULT_WEIGHT_BITS = 4
DEFAULT_MAX_STEPS = 32
FEW_MAX_STEPS = 4
"""A dense memory, or one whose surest units go first, settles in a step or two. A host must allow
time for every step."""

MAX_UNITS = 16_384
MAX_MATRIX_UNITS = 1024
MAX_PATTERNS = 2048
MAX_STORED_BITS = 2**20


@declared
class Memory:
    rule: Annotated[
        Rule | None,
        Option("the learning rule (default: denoising, or dense where a matrix has no room)"),
    ] = None
    _: KW_ONLY
    weight_bits: Annotated[
        int | None,
        Interval(ge=2, le=8),
        Option(
            f"from 2 to 8 (default: {DEFAULT_WEIGHT_BITS}; 8 for your own weights; "
            "for hebb, as many as leave it exact)",
            "N",
        ),
    ] = None
    weights: Annotated[
        Any,
        Option("your own matrix in place of a rule, symmetric with a zero diagonal", "FILE", Path),
    ] = None
    update: Annotated[
        Literal["surest", "index", "random", "synchronous"] | None,
        Option(
            "one unit at a time: the surest first, in index order or in one seeded order; or all "
            "at once (default: surest, or index for dense and for unrounded hebb)"
        ),
    ] = None
    max_steps: Annotated[
        int | None,
        Interval(ge=1, le=1000),
        Option(
            "the most steps in a recall, each of at most as many flips as there are units "
            f"(default: {FEW_MAX_STEPS} if surest or dense, else {DEFAULT_MAX_STEPS})",
            "N",
        ),
    ] = None


@declared
class Settings(Seeded, Memory):
    pass
