"""What passes between a flow and a bench, beside the core's folder and cocotb's own results."""

import json
import os
from dataclasses import dataclass
from typing import Any

JOB = "GATEWOOD_JOB"
"""The variable that holds a flow's settings, as JSON. Under the user's own runner it is not set."""
NEWS = "gatewood-news "
"""What marks a line of the simulator's output as meant for the flow."""


@dataclass(frozen=True, kw_only=True)
class Wiring:
    """What a bench must know to drive a board top's pins."""

    clock_hz: int
    baud: int | None
    """None for a chip on SPI."""
    reset_clocks: int
    usb_latency: float = 0.0
    """The seconds for which the bridge may hold the board's bytes back."""


@dataclass(frozen=True, kw_only=True)
class EmulationJob:
    wiring: Wiring
    gap: int
    """The byte times after which a board that hears nothing has nothing more to say."""


def read_job() -> Any:
    return json.loads(os.environ[JOB])


def report(news: object) -> None:
    """Tell the flow, if there is one, of a count of words that are done, or of a measurement."""
    if JOB in os.environ:
        print(NEWS + json.dumps(news), flush=True)
