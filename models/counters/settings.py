"""What a user may choose about training by counters."""

from dataclasses import KW_ONLY
from typing import TYPE_CHECKING, Annotated, Literal

from annotated_types import Interval, Predicate

from gatewood.models.settings import Option, declared

if TYPE_CHECKING:
    from gatewood.models.counters.tree_kernels import Responsibility

MOST_LEAVES = 65_536
MOST_VOTERS = 101
MOST_LEVELS = 256


@declared
class Trees:
    _: KW_ONLY
    responsibility: Annotated[
        Literal["sibling-error", "latest-error", "true"],
        Option("with counters, which gates learn from an example"),
    ] = "sibling-error"
    leaves: Annotated[
        int,
        Interval(ge=2, le=MOST_LEAVES),
        Predicate(lambda leaves: leaves.bit_count() == 1),
        Option(
            "with counters, the leaves of each tree before it is folded",
            "N",
            wanted=f"a power of two, from 2 to {MOST_LEAVES:,}",
        ),
    ] = 1024
    voters: Annotated[
        int | None,
        Interval(ge=1, le=MOST_VOTERS),
        Predicate(lambda voters: voters % 2 == 1),
        Option(
            "with counters, the most trees that vote on each bit of the answer",
            "N",
            wanted=f"an odd number up to {MOST_VOTERS}",
        ),
    ] = None


@declared
class Levels:
    _: KW_ONLY
    levels: Annotated[
        int | None,
        Interval(ge=2, le=MOST_LEVELS),
        Option(
            "with counters, how many evenly spaced values a quantity may take "
            "(default: 32, for the default budget)",
            "N",
        ),
    ] = None


@declared
class Settings(Levels, Trees):
    @property
    def rule(self) -> "Responsibility":
        from gatewood.models.counters.tree_kernels import Responsibility

        return Responsibility[self.responsibility.upper().replace("-", "_")]
