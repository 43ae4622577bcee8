"""Hopfield engines' clocks and builds: `python benchmarks/hopfield_hardware.py DATA [CASE...]`."""

import json
import logging
import sys
from argparse import ArgumentParser
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

import numpy as np
from hopfield_recall import fashion_pictures

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from recall_timing import timed_recalls

from gatewood.boards.board import load_board
from gatewood.flows.bitstream import build_bitstream
from gatewood.flows.tools import work_folder
from gatewood.hopfield import HopfieldMemory
from gatewood.models.hopfield.answers import Units
from gatewood.models.hopfield.golden import Hopfield
from gatewood.models.hopfield.patterns import random_patterns, with_noise
from gatewood.rtl.core import CoreOptions, plan_core

CUES = 5


class Case(NamedTuple):
    board: str
    units: int
    patterns: int
    update: str | None = None
    mhz: float | None = None


CASES = {
    "flip-128-icebreaker": Case("icebreaker", 128, 80),
    "flip-128-100mhz": Case("ulx3s-85f", 128, 32, mhz=100),
    "flip-256-100mhz": Case("ulx3s-85f", 256, 160, mhz=100),
    "parallel-64": Case("ulx3s-85f", 64, 20, update="synchronous"),
    "dense-fashion": Case("icebreaker", 1024, 32),
}


def count_clocks(memory: Hopfield, options: CoreOptions, cues: Units) -> dict[str, float]:
    """The means over the cues."""
    inputs, recall = memory.cue_words(cues), memory.recall(cues)
    outputs, clocks = timed_recalls(plan_core(memory, options), inputs)
    if not np.array_equal(outputs, memory.evaluate(inputs)):
        raise SystemExit("the core differs from its golden model")
    return {"steps": recall.steps.mean(), "flips": recall.flips.mean(), "clocks": np.mean(clocks)}


def measure(name: str, data: Path) -> dict[str, Any]:
    case, rng = CASES[name], np.random.default_rng(0)
    patterns = random_patterns(case.patterns, case.units, rng)
    if name == "dense-fashion":
        patterns = fashion_pictures(data, rng)
    memory = HopfieldMemory(update=case.update, board=case.board).fit(patterns).model_
    options = CoreOptions(board=load_board(case.board), mhz=case.mhz)
    cues = with_noise(memory.patterns[:CUES], round(case.units / 10), rng)
    counts: dict[str, Any] = count_clocks(memory, options, cues)
    if memory.thresholds:
        in_turn = HopfieldMemory(update="index").fit(patterns).model_
        counts["in_index_order"] = count_clocks(in_turn, options, cues)
    started = monotonic()
    with work_folder() as folder:
        report = build_bitstream(memory, options, folder, time_limit=1800)
    return {
        "case": name,
        **plan_core(memory, options).details(),
        **counts,
        **{resource: counts["used"] for resource, counts in report["resources"].items()},
        **report["clock"],
        "seed": report["seed"],
        "build_seconds": round(monotonic() - started),
    }


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds fashion_mnist.npz")
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(CASES)} (default: all)")
    args = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("gatewood").setLevel(logging.INFO)
    for name in args.cases or CASES:
        print(json.dumps(measure(name, args.data)), flush=True)


if __name__ == "__main__":
    main()
