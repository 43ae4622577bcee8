"""From pictures to a bitstream, with figures: `python examples/hopfield.py FOLDER`."""

import logging
from argparse import ArgumentParser
from math import erfc, log, sqrt
from pathlib import Path
from string import ascii_uppercase

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from gatewood import HopfieldMemory, save_model
from gatewood.boards.board import load_board
from gatewood.flows.bitstream import build_bitstream
from gatewood.flows.simulate import simulate
from gatewood.models.data.pictures import write_pictures
from gatewood.models.data.read import read_table
from gatewood.models.hopfield.patterns import random_patterns, with_noise
from gatewood.rtl.core import CoreOptions

WIDTH, HEIGHT = 10, 11
UNKNOWN = 128
CAPACITY_UNITS = 128
STAGES = 3


def draw_letter(letter: str) -> NDArray:
    """Black on white, stretched to fill the picture."""
    sheet = Image.new("L", (96, 96))
    ImageDraw.Draw(sheet).text((8, 0), letter, 255, ImageFont.load_default(64), stroke_width=1)
    ink = sheet.crop(sheet.getbbox()).resize((WIDTH, HEIGHT), Image.BOX)
    return np.where(np.asarray(ink) > 127, 0, 255)


def spoil(letters: NDArray, rng: np.random.Generator) -> NDArray:
    """Two cues with a fifth of their pixels flipped, and two with their last four rows hidden."""
    cues = letters[[ascii_uppercase.index(letter) for letter in "GATE"]]
    flipped = with_noise(np.ones((2, WIDTH * HEIGHT), np.int8), WIDTH * HEIGHT // 5, rng) < 0
    cues[:2] ^= 255 * flipped.reshape(2, HEIGHT, WIDTH)
    cues[2:, -4:] = UNKNOWN
    return cues


def recall_figure(memory: HopfieldMemory, cues: NDArray) -> Figure:
    traces = [memory.trace(cue) for cue in cues]
    columns = 3 + STAGES
    figure = Figure((1.3 * columns + 1, 1.5 * len(cues)), layout="constrained")
    grid = figure.add_gridspec(len(cues), columns, width_ratios=[1] * (columns - 1) + [2])
    matches = memory.recall(cues).pattern
    for row, (cue, trace, match) in enumerate(zip(cues, traces, matches, strict=True)):
        result = f"result: {ascii_uppercase[match] if match >= 0 else 'no letter'}"
        panels = {0: ("cue", cue), columns - 2: (result, trace.states[-1])}
        for stage in range(STAGES):
            flips, state = len(trace.flipped) * stage // STAGES, trace.states[0].copy()
            np.bitwise_xor.at(state.reshape(-1), trace.flipped[:flips], 255)
            panels[1 + stage] = f"{flips} flips" if stage else "filled in", state
        if UNKNOWN not in cue:
            del panels[1]
        for column, (title, picture) in panels.items():
            axes = figure.add_subplot(grid[row, column], title=title, xticks=[], yticks=[])
            axes.imshow(picture, "gray", vmin=0, vmax=255)
        axes = figure.add_subplot(grid[row, -1], xlabel="flips", ylabel="energy")
        axes.plot(trace.energies, ".-")
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    return figure


def capacity_figure(rng: np.random.Generator) -> Figure:
    units, figure = CAPACITY_UNITS, Figure((10, 3.8), layout="constrained")
    bits, whole = figure.subplots(1, 2)

    counts, unstable = np.arange(12, 73, 4), []
    for count in counts:
        patterns = random_patterns(20 * count, units, rng).reshape(20, count, units)
        memory = HopfieldMemory("hebb", update="synchronous", max_steps=1)
        unstable.append(np.mean([memory.fit(each).predict(each) != each for each in patterns]))
    theory = [erfc(sqrt(units / (2 * count))) / 2 for count in counts]
    bits.plot(counts / units, theory, "k", label="½ erfc √(N/2P)")
    bits.plot(counts / units, unstable, "o", label="measured")
    bits.set(title="Hebb: stored bits that are unstable", yscale="log")

    counts = np.array([4, 12, 16, 20, 24, 32, 44, 56, 68, 80, 92, 104])
    targets = [random_patterns(count, units, rng) for count in counts]
    cues = [with_noise(patterns.repeat(20, axis=0), round(units / 10), rng) for patterns in targets]
    for rule in ["hebb", "storkey", "pseudo-inverse", "denoising", "dense"]:
        recall = [
            HopfieldMemory(rule).fit(patterns).score(noisy, patterns.repeat(20, axis=0))
            for patterns, noisy in zip(targets, cues, strict=True)
        ]
        whole.plot(counts / units, recall, ".-", label=rule)
    whole.axvline(1 / (2 * log(units)), color="k", linestyle=":", label="Hebb: 1 / (2 ln N)")
    whole.axvline(0.138, color="k", linestyle="--", label="Hebb: 0.138")
    whole.set(title="Exact recall from 10% noise")
    for axes in (bits, whole):
        axes.set_xlabel(f"patterns a unit, P/N, at N = {units}")
    bits.legend()
    whole.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--board", default="icebreaker")
    args = parser.parse_args()
    folder, rng, messages = args.folder, np.random.default_rng(0), logging.getLogger("gatewood")
    logging.basicConfig(format="%(message)s")
    messages.setLevel(logging.INFO)

    letters = np.array([draw_letter(letter) for letter in ascii_uppercase])
    cues = spoil(letters, rng)
    write_pictures(letters, folder / "letters")
    write_pictures(cues, folder / "cues")

    memory = HopfieldMemory(board=args.board).fit(folder / "letters")
    model, options = memory.model_, CoreOptions(board=load_board(args.board))
    save_model(model, folder / "letters.model")
    write_pictures(memory.predict(folder / "cues"), folder / "restored")
    recall_figure(memory, cues).savefig(folder / "recall.png", dpi=80)
    simulate(model, model.encode(read_table(folder / "cues")), options=options)
    build_bitstream(model, options, folder / "bitstream")

    messages.info("Measuring the capacity of each rule.")
    messages.setLevel(logging.WARNING)
    capacity_figure(rng).savefig(folder / "capacity.png", dpi=80)
    print(f"The pictures, figures and bitstream are in {folder}.")


if __name__ == "__main__":
    main()
