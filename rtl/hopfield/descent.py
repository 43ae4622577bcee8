"""The course of a recall under a falling threshold."""

from myhdl import always, always_comb, block

from gatewood.models.hopfield.thresholds import Thresholds
from gatewood.rtl.hopfield.search import (
    Search,
)
from gatewood.rtl.hopfield.shared import Outcome
from gatewood.rtl.lib.signals import index_bits, wrapping
from gatewood.rtl.lib.stream import Logic, Wire, flag, unsigned


class Course:
    """A recall goes through `filling`, `marking` and `falling`, with a clock `opening` in that."""

    def __init__(self, units: int, thresholds: Thresholds, restart: Wire, fills: bool) -> None:
        self.thresholds, self.restart = thresholds, restart
        self.fills = fills
        """Whether the engine needs the units that it filled in to be named, one by one."""
        self.filling, self.marking, self.falling, self.opening = flag(), flag(), flag(), flag()
        self.allowed = unsigned(units)
        """The units that may be named: those that were filled in, then the doubtful, then all."""
        self.kept = unsigned(units)
        """From the engine: the next value of `allowed`, which is to be empty for the marking."""
        self.threshold = wrapping(index_bits(thresholds.levels))
        """In spacings."""
        self.found = flag()


@block
def descent(clk: Wire, course: Course, search: Search, outcome: Outcome, latency: int) -> Logic:
    """Tries a lower threshold on every clock, until there is a unit to name or the recall is over.

    The threshold runs ahead of the search's results. `level` is the one whose result is due, and
    the threshold returns to it while the fields take in a flip.
    """
    spacing, fills = course.thresholds.spacing, course.fills
    highest, doubt = course.thresholds.highest // spacing, course.thresholds.doubt // spacing
    first = 0 if fills else doubt
    level, tried = wrapping(len(course.threshold)), wrapping(2)
    trying, missed = flag(), flag()

    @always_comb
    def conclude() -> None:
        searching = search.settled and (course.filling or course.falling)
        trying.next = searching
        missed.next = searching and tried == latency and not course.found
        search.ready.next = searching and tried == latency and (course.found or outcome.stop)

    @always(clk.posedge)
    def proceed() -> None:
        course.opening.next = False
        if course.restart:
            course.filling.next = fills
            course.marking.next = not fills
            course.falling.next = False
        elif course.opening or (course.marking and search.settled):
            course.marking.next = False
            course.falling.next = True
        elif missed and course.filling:
            course.filling.next = False
            course.marking.next = True
        elif missed and level == 0:
            course.falling.next = False
            course.opening.next = True

    @always(clk.posedge)
    def descend() -> None:
        if not trying:
            tried.next = 0
        elif tried != latency:
            tried.next = tried + 1

        if course.restart:
            level.next = highest
        elif missed and course.falling and level != 0:
            level.next = level - 1

        if course.restart:
            course.threshold.next = first
        elif course.filling:
            course.threshold.next = doubt if missed else 0
        elif trying:
            if course.threshold != 0:
                course.threshold.next = course.threshold - 1
        elif search.settled or not course.marking:
            course.threshold.next = level

    return conclude, proceed, descend
