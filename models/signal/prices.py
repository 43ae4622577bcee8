"""What the trainer must know of an engine."""

from typing import NamedTuple

from gatewood.models.signal.bank import NO_REFERENCE, Comparison, Filter, Operation


class Prices(NamedTuple):
    """Of each part, where a tree of one literal with its votes costs 1."""

    literal: float
    threshold: float
    ratio: float
    comb: float
    """A sum or a difference."""
    delay: float
    """For each sample of a comb's."""
    average: float
    envelope: float

    def of_filter(self, part: Filter) -> float:
        if part.operation in (Operation.SUM, Operation.DIFFERENCE):
            return self.comb + self.delay * part.amount
        return self.average if part.operation == Operation.AVERAGE else self.envelope

    def of_comparison(self, part: Comparison) -> float:
        return self.threshold if part.reference == NO_REFERENCE else self.ratio


class Engine(NamedTuple):
    name: str
    bits: int
    vote_bits: int
    prices: Prices
