"""Directed words: a few input words that show a model's single faults at its output."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gatewood.models.encoding.words import Words
from gatewood.models.faults.search import Faults, cover, random_codes, search
from gatewood.models.model import Model


class Coverage(NamedTuple):
    """How many of a model's single faults some words would show."""

    faults: int
    simulated: int
    """All of them, or in a large model a random sample, drawn after the words were found."""
    visible: int | None
    """Those that any known word shows. Many cannot change an answer. None for a sample."""
    caught: int

    def __str__(self) -> str:
        """The first share is of all faults, since a poor search would flatter the second."""
        of = f"the model's {self.faults:,} single faults"
        if self.simulated < self.faults:
            of = f"a random {self.simulated:,} of {of}"
        share = _percent(self.caught, self.simulated)
        text = f"These words catch {self.caught:,} of {of} ({share})."
        if self.visible is None:
            return f"{text} Some faults cannot change an answer."
        return (
            f"{text} That is {_percent(self.caught, self.visible)} of the {self.visible:,} "
            "for which a word was found that changes the answer."
        )


def _percent(part: int, whole: int) -> str:
    """Rounded down, so that 100% means all."""
    return f"{1000 * part // whole / 10 if whole else 100:g}%"


@dataclass(frozen=True)
class Checks:
    directed: Words
    """The best first."""
    corners: Words
    """Extremes and the like, for what single faults do not model, such as an overflow."""
    faults: Faults
    """Those by which coverage is judged."""

    @property
    def words(self) -> Words:
        """The best first, so any number of them may be taken from the start."""
        return np.concatenate([self.directed, self.corners])

    def coverage(self, sent: Words) -> Coverage:
        faults, visible = self.faults, None
        caught = faults.caught(faults.codes(sent))
        if faults.count == faults.total:
            visible = int(faults.caught(faults.codes(self.words), caught).sum())
        return Coverage(faults.total, faults.count, visible, int(caught.sum()))


def directed_checks(model: Model, rows: Words | None = None, seed: int = 0) -> Checks:
    """Search for the words. The user's `rows`, as input words, are good places to start from."""
    rng = np.random.default_rng(seed)
    faults = model.faults(rng)
    corners = np.concatenate([*model.corner_cases(rng).values()])
    starts = [corners, faults.words(random_codes(faults.batch, faults.widths, rng))]
    if rows is not None:
        starts.append(rows[rng.permutation(len(rows))[: 2 * faults.batch]])
    codes = np.ascontiguousarray(faults.codes(np.concatenate(starts)))
    directed = faults.words(cover(faults, search(faults, codes, rng)))
    # Words do better on the sample at which they were aimed than on the rest, so draw another.
    return Checks(directed, corners, faults if faults.count == faults.total else model.faults(rng))
