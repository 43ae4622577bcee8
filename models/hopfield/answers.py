"""The forms that a memory takes, and what a recall gives back."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

Units = NDArray[np.int8]
"""One state a row. A unit is +1 or -1, or 0 where a cue leaves it unknown."""

Form = Literal["matrix", "hebb", "dense"]
"""Where a unit's field comes from: a matrix of whole weights, Hebb's unrounded weights, which
follow from the patterns, or the vote of the patterns that lie nearest to the other units."""
FORMS = get_args(Form)


class Status(IntEnum):
    """How a recall ended. The values are those in a core's output word."""

    CONVERGED = 0
    CYCLE = 1
    """The next synchronous step would undo the last one."""
    LIMIT = 2
    """A unit is still unstable after the last step allowed."""

    def __str__(self) -> str:
        return self.name.lower()


@dataclass(frozen=True)
class Recall:
    """The answers to a batch of cues. Each array has one entry for each cue."""

    states: NDArray
    status: NDArray[np.int32]
    """A `Status`."""
    pattern: NDArray[np.intp]
    """The first stored pattern that the state equals, or -1."""
    steps: NDArray[np.int32]
    """The steps that changed the state."""
    flips: NDArray[np.int32]


@dataclass(frozen=True)
class Trace:
    """The course of one recall. It starts from the cue with its unknown units filled in."""

    states: NDArray
    """At the start and after each step."""
    energies: NDArray[np.float64]
    """At the start and after each flip, or after each step of a synchronous memory."""
    status: Status
    flipped: NDArray[np.integer]
    """The unit of each flip, in turn."""
