"""The falling threshold under which the surest units flip first."""

from typing import NamedTuple, Self

FEWEST_LEVELS, MOST_LEVELS = 4, 16
UNITS_FOR_A_LEVEL = 6
"""Each level may cost a circuit a clock, which a small memory's short recall would feel."""


class Thresholds(NamedTuple):
    """They are 0, `spacing`, twice that, and so on. Both numbers are powers of two, above 1."""

    spacing: int
    levels: int

    @classmethod
    def suited_to(cls, units: int, weight_bits: int) -> Self:
        """They span about twice the spread of a field from a random state.

        They depend on nothing else, so that a reloadable core suits any weights that it holds.
        """
        affordable = min(max(FEWEST_LEVELS, units // UNITS_FOR_A_LEVEL), MOST_LEVELS)
        levels = 2 ** (affordable.bit_length() - 1)
        span = 2 ** (weight_bits + ((units - 1).bit_length() - 3) // 2)
        return cls(max(2, span // levels), levels)

    @property
    def highest(self) -> int:
        return self.spacing * (self.levels - 1)

    @property
    def doubt(self) -> int:
        """A unit is doubtful if the cue's field supports it by less than this."""
        return self.spacing * max(1, self.levels // 8)
