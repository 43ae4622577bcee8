"""Kohonen maps."""

from dataclasses import KW_ONLY
from typing import Annotated

from annotated_types import Interval, Predicate

from gatewood.kinds import Kind
from gatewood.kinds.settings import Budget, Question, Side
from gatewood.models.settings import Option, declared, sides_in

MOST_UNITS = 4096
TARGET_NAMES = ("class", "label", "target", "y")


@declared
class Map:
    grid: Annotated[
        tuple[Side, Side] | None,
        Predicate(lambda grid: 2 <= grid[0] * grid[1] <= MOST_UNITS),
        Option(
            "the rows and columns of units (default: a square to suit the data and board)",
            "RxC",
            sides_in,
            f"rows and columns that make 2 to {MOST_UNITS:,} units",
        ),
    ] = None
    _: KW_ONLY
    epochs: Annotated[
        int | None, Interval(gt=0), Option("passes over the rows (default: 500 rows a unit)", "N")
    ] = None
    standardise: Annotated[
        bool | None,
        Option("give every column the same spread (default: unless they share a scale)"),
    ] = None


@declared
class Settings(Map, Budget, Question):
    _: KW_ONLY
    no_target: Annotated[
        bool,
        Option(
            "read the last column as any other (default: it only labels the units, if it is "
            f"text or is named {', '.join(TARGET_NAMES[:-1])} or {TARGET_NAMES[-1]})"
        ),
    ] = False


KIND = Kind(
    name="kohonen",
    summary="Train a Kohonen map, which answers with the unit nearest a row. It needs no target.",
    settings=Settings,
    size="grid",
    sizes=((3, 3), (4, 4), (6, 6), (8, 8), (12, 12)),
    advice="a larger --grid, or --no-target for a map with no labels",
    pictures=("u-matrix.png", "hits.png"),
)
