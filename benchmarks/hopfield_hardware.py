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
from gatewood.models.hopfield.patterns import random_patterns, with_noise
from gatewood.rtl.core import CoreOptions, plan_core

CUES = 3


class Case(NamedTuple):
    board: str
    units: int
    patterns: int
    update: str = "index"
    mhz: float | None = None


CASES = {
    "flip-128-icebreaker": Case("icebreaker", 128, 56),
    "flip-128-100mhz": Case("ulx3s-85f", 128, 56, mhz=100),
    "flip-256": Case("ulx3s-85f", 256, 100),
    "parallel-64": Case("ulx3s-85f", 64, 20, update="synchronous"),
    "dense-fashion": Case("icebreaker", 1024, 32),
}


def measure(name: str, data: Path) -> dict[str, Any]:
    case, rng = CASES[name], np.random.default_rng(0)
    patterns = random_patterns(case.patterns, case.units, rng)
    if name == "dense-fashion":
        patterns = fashion_pictures(data, rng)
    memory = HopfieldMemory(update=case.update, board=case.board).fit(patterns).model_
    options = CoreOptions(board=load_board(case.board), mhz=case.mhz)
    core = plan_core(memory, options)

    cues = with_noise(memory.patterns[:CUES], round(case.units / 10), rng)
    inputs, recall = memory.cue_words(cues), memory.recall(cues)
    outputs, clocks = timed_recalls(core, inputs)
    if not np.array_equal(outputs, memory.evaluate(inputs)):
        raise SystemExit(f"{name} differs from its golden model")
    started = monotonic()
    with work_folder() as folder:
        report = build_bitstream(memory, options, folder, time_limit=1800)
    return {
        "case": name,
        **core.details(),
        "steps": recall.steps.tolist(),
        "flips": recall.flips.tolist(),
        "clocks": clocks,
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
