"""Filters and trees that slide over a sensor's samples."""

from dataclasses import KW_ONLY
from typing import Annotated

from annotated_types import Interval

from gatewood.kinds import Kind
from gatewood.kinds.settings import Budget, Columns, Decisions, Task
from gatewood.models.settings import Option, Seeded, declared

LONGEST_WINDOW = 65_536


@declared
class Windowing:
    _: KW_ONLY
    window: Annotated[
        int | None,
        Interval(ge=2, le=LONGEST_WINDOW),
        Option(
            "the samples behind each answer (default: a whole row or short take; of a long "
            "recording up to 2 s, or 1 s of sound, or 128 if it has no clock)",
            "N",
        ),
    ] = None
    hop: Annotated[
        int | None,
        Interval(ge=1, le=2**24),
        Option(
            "the samples from one window's start to the next (default: half a window; for rows "
            "and short takes, a whole one)",
            "N",
        ),
    ] = None
    rate: Annotated[
        float | None,
        Interval(gt=0, le=10**10),
        Option(
            "the samples a second that the core must keep up with (default: the recordings')", "HZ"
        ),
    ] = None


@declared
class Settings(Windowing, Decisions, Budget, Columns, Seeded):
    _: KW_ONLY
    target: Annotated[
        str | None,
        Option(
            "the labels' column (default: one named so, or one that seldom changes; else the "
            "names of the folders or files)",
            "COLUMN",
            wanted="a column's name",
        ),
    ] = None
    task: Task = None


KIND = Kind(
    name="signal",
    summary="Train filters and trees that take a sensor's samples to a class or a quantity.",
    settings=Settings,
    size="luts",
    sizes=(250, 500, 1000),
    advice="more recordings, more --luts, or another --window",
    engines="logic takes a sample every clock (default: stored, if it fits and keeps up)",
    test_rows="held-out windows",
)
