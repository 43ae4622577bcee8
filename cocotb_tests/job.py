"""What passes between a flow and a bench, as files in the simulator's folder."""

import pickle
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gatewood.models.encoding.words import Words
from gatewood.rtl.core import Port

JOB_FILE = "job.pickle"
PROGRESS_FILE = "progress.txt"
VERDICT_FILE = "verdict.pickle"


class Violation(Exception):
    """The circuit broke a rule of its ports or of its stated timing."""


class WrongAnswer(Exception):
    """Its arguments are the vectors' name, the word's index there, and the circuit's answer."""


@dataclass(frozen=True)
class Vectors:
    """Input words and the golden model's answers. The name tells the user what they are."""

    name: str
    inputs: Words
    expected: Words

    def __len__(self) -> int:
        return len(self.inputs)

    def check(self, answers: Words, first: int = 0) -> None:
        """Compare the circuit's answers to the words from `first` on."""
        for index in np.flatnonzero((answers != self.expected[first:][: len(answers)]).any(axis=1)):
            raise WrongAnswer(self.name, first + int(index), answers[index])


@dataclass(frozen=True, kw_only=True)
class CoreJob:
    input: Port
    output: Port
    input_bits: int
    latency: int
    interval: int
    groups: list[Vectors]
    """Each is sent once, with no stalls."""
    stressed: Vectors
    """These are sent back to back, under stalls and around resets."""
    seed: int


@dataclass(frozen=True, kw_only=True)
class Wiring:
    """What a bench must know to drive a board top's pins."""

    clock_hz: int
    baud: int
    reset_clocks: int
    usb_latency: float = 0.0
    """The seconds for which the bridge may hold the board's bytes back."""


@dataclass(frozen=True, kw_only=True)
class PinJob:
    wiring: Wiring
    fingerprint: str
    input_bits: int
    output_bits: int
    groups: list[Vectors]
    stressed: Vectors
    """These are sent at the wrong baud rates, and through each fault."""
    faults: int
    seed: int


@dataclass(frozen=True, kw_only=True)
class EmulationJob:
    wiring: Wiring
    gap: int
    """The byte times after which a board that hears nothing has nothing more to say."""


async def serve(check: Callable[[Any], Coroutine[Any, Any, Any]]) -> None:
    """Await `check` on the job. Its result is the verdict, or the failure that it raised is."""
    try:
        verdict = await check(pickle.loads(Path(JOB_FILE).read_bytes()))
    except (Violation, WrongAnswer) as failure:
        verdict = failure
    Path(VERDICT_FILE).write_bytes(pickle.dumps(verdict))


def report_progress(news: object) -> None:
    with Path(PROGRESS_FILE).open("a") as file:
        file.write(f"{news}\n")
