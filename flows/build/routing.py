"""Following nextpnr's log, to show its progress and to notice a router that will not finish."""

import re
from math import inf

from gatewood.models.progress import log

FIRST_JUDGED_PASS = 30
"""Until about here, the overuse falls alike whether or not a placement can be routed."""
LEAST_PATIENCE = 3000
"""A small design's first pass overuses few wires, but its later passes cost little."""
TAIL = 2
"""Added to the overuse, so that a router which is left with one wire is stopped too."""
FEW_WIRES, STUCK_PASSES = 10, 50
"""A router is stuck if it has got down to so few, and then no further in so many passes."""


class StalledError(Exception):
    """The router is not converging."""


class StuckError(StalledError):
    """The router cannot part a few last signals, though the chip has wires enough."""


class RouterWatch:
    """Takes the log line by line, and raises `StalledError`. It never looks at the time.

    In each pass, router2 lays again the nets that share a wire. If it is going to finish, the
    number of overused wires falls faster than one over the number of passes. If the placement is
    congested, the number levels off.
    """

    def __init__(self, stuck_passes: float = inf) -> None:
        self._patience, self._least = LEAST_PATIENCE, inf
        self._stuck_passes, self._gained_at = stuck_passes, 0

    def __call__(self, line: str) -> None:
        if found := re.search(r"iter=(\d+) wires=\d+ overused=(\d+)", line):
            self._judge(*map(int, found.groups()))
        elif found := re.match(r"Info: +([1-9]\d*0000) \|.*\|.*\| +(\d+)\|", line):
            log.info("Routing: %s connections are left.", f"{int(found[2]):,}")

    def _judge(self, passes: int, overused: int) -> None:
        if overused < self._least:
            self._least, self._gained_at = overused, passes
        if self._least <= FEW_WIRES and passes - self._gained_at >= self._stuck_passes:
            raise StuckError(f"after {passes} passes, the overused wires are still {overused:,}")
        self._patience = max(self._patience, overused)
        if passes >= FIRST_JUDGED_PASS and passes * (self._least + TAIL) > self._patience:
            raise StalledError(f"after {passes} passes, the overused wires are still {overused:,}")
        if passes in (1, 10, 20, 50) or passes % 100 == 0:
            log.info("Routing, pass %d. Overused wires: %s.", passes, f"{overused:,}")
