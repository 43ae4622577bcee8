"""What the strongest sliding trees look for and where, and the pictures that are mistaken."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatewood.models.data.table import Table
from gatewood.models.encoding.words import Words
from gatewood.models.errors import InputError
from gatewood.models.examples import held_out_split
from gatewood.models.picture.examples import PictureExamples
from gatewood.models.picture.golden import SlidingForest, Tree
from gatewood.models.picture.planes import Plane
from gatewood.models.picture.reading import sized
from gatewood.report import pictures
from gatewood.report import trial as trials
from gatewood.report.predictor import confusion

STRONGEST, MOST_VOTES, MOST_WRONG = 12, 3, 36
GRIDS_AND_EXAMPLES, LEAST_EXAMPLES = 7, 2
"""So many fill a line of the page."""
SAMPLED_PICTURES, SAMPLED_PIXELS = 2000, 4_000_000
SIMULATED_PIXELS = 16_000
"""Each is a clock, and directed words check a core better than more pictures would."""
BASELINE_SIDE = 32
CHANNELS = {
    "grey": "brightness",
    "across": "step from the left",
    "down": "step from above",
    "red": "red less green",
    "blue": "blue less green",
}


class Trial(trials.Trial):
    model: SlidingForest

    def simulated_words(self) -> Words:
        height, width, _ = self.model.shape
        rows = trials.some_of(
            np.arange(len(self.table)), max(2, SIMULATED_PIXELS // height // width)
        )
        return self.pictures[rows].reshape(len(rows), -1)

    @cached_property
    def pictures(self) -> NDArray[np.uint8]:
        return self._pictures(self.table)

    @cached_property
    def scores(self) -> NDArray:
        return self.model.scores(self.pictures.reshape(len(self.table), -1))

    @cached_property
    def answers(self) -> NDArray:
        return self.scores.argmax(axis=1)

    def _parted(self) -> list[NDArray[np.intp]]:
        rows, groups = self.labelled, self.table.groups
        groups = None if groups is None else pd.factorize(groups[rows], use_na_sentinel=False)[0]
        examples = PictureExamples(self.pictures[rows], self.truth[rows], (), groups=groups)
        try:
            return [rows[part] for part in held_out_split(examples.splitter, 0)[:2]]
        except InputError:
            return [rows, rows[:0]]

    def _features(self, *tables: Table) -> list[pd.DataFrame]:
        """The baseline learns from a copy that is small enough to be quick."""
        height, width = (min(side, BASELINE_SIDE) for side in self.model.shape[:2])
        stacks = [sized(self._pictures(table), (height, width)) for table in tables]
        return [pd.DataFrame(stack.reshape(len(stack), -1), copy=False) for stack in stacks]

    def _row_hashes(self, *tables: Table) -> list[NDArray]:
        return [np.array([hash(each.tobytes()) for each in self._pictures(t)]) for t in tables]

    def _pictures(self, table: Table) -> NDArray[np.uint8]:
        return self.model.source.pictures(table, self.model.shape)


def describe(forest: SlidingForest, trial: Trial | None) -> dict[str, Any]:
    height, width, _ = forest.shape
    sample = np.empty((0, *forest.shape), np.uint8)
    strengths = forest.votes.std(axis=1)
    variables: dict[str, Any] = {"classes": forest.target.names}
    if trial:
        most = min(SAMPLED_PICTURES, SAMPLED_PIXELS // (height * width))
        sample = trial.pictures[trials.some_of(np.arange(len(trial.table)), most)]
        strengths = strengths * forest.fired(sample.reshape(len(sample), -1)).std(axis=1)
        answers, truth = trial.answers[trial.labelled], trial.truth[trial.labelled]
        variables |= {"confusion": confusion(forest.target, answers, truth)} | _mistakes(trial)
    strongest = np.argsort(-strengths, kind="stable")[:STRONGEST]
    literals = [literal for tree in forest.trees for literal in tree.literals]
    uses = np.bincount([literal.plane for literal in literals], minlength=len(forest.planes.planes))
    bits = _bits(forest, sample)
    return variables | {
        "planes": [
            (_worded(plane), count, pictures.png(bits[index, ..., 0]) if trial else None)
            for index, (plane, count) in enumerate(zip(forest.planes.planes, uses, strict=True))
            if count
        ],
        "first": pictures.photo(sample[0], sample.max()) if trial else None,
        "sampled": len(sample),
        "trees": [_tree(forest, index, sample, bits) for index in strongest],
    }


def _worded(plane: Plane) -> str:
    return f"{CHANNELS[plane.channel]} ≥\N{NO-BREAK SPACE}{plane.threshold}"


def _bits(forest: SlidingForest, sample: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """By plane, line, column and picture."""
    planes = forest.planes
    batch = np.moveaxis(planes.cells(sample), 0, 3)
    return np.array(list(planes.thresholded(batch)))


def _tree(forest: SlidingForest, index: int, sample: NDArray, bits: NDArray) -> dict[str, Any]:
    """Its *patch* is the least rectangle of cells that holds its literals."""
    tree, block, names = forest.trees[index], forest.planes.block, forest.target.names
    top, bottom, left, right = tree.region
    _, ups, lefts, _ = zip(*tree.literals, strict=True)
    lines, columns = max(ups) - min(ups) + 1, max(lefts) - min(lefts) + 1
    grids: dict[str, list] = {}
    for plane, up, back, value in sorted(tree.literals):
        title = _worded(forest.planes.planes[plane])
        grids.setdefault(title, []).append((max(lefts) - back, max(ups) - up, value))
    # Adding the same to every class changes no answer.
    votes = forest.votes[index] - int(np.median(forest.votes[index]))
    order = np.argsort(-votes, kind="stable")
    shown = [c for c in order[:MOST_VOTES] if votes[c] > 0]
    shown += [c for c in order[-MOST_VOTES:] if votes[c] < 0]
    x, y = block * (left - max(lefts)), block * (top - max(ups))
    high, wide = block * lines, block * columns
    result = {
        "index": index,
        "votes": [(names[c], votes[c]) for c in shown],
        "patch": (columns, lines),
        "grids": grids,
        "area": (x, y, wide + block * (right - left - 1), high + block * (bottom - top - 1)),
        "examples": [],
    }
    hits = _hits(tree, bits)
    if not len(firing := np.flatnonzero(hits.any(axis=(0, 1)))):
        return result
    places = hits[..., firing].reshape(-1, len(firing)).argmax(axis=0)
    boxes = [
        (x + block * across, y + block * down, wide, high)
        for down, across in zip(*np.divmod(places, right - left), strict=True)
    ]
    fired, white = list(zip(sample[firing], boxes, strict=True)), sample.max()
    patches = [picture[y : y + high, x : x + wide] for picture, (x, y, _, _) in fired]
    count = max(LEAST_EXAMPLES, GRIDS_AND_EXAMPLES - len(grids))
    spread = fired[:: max(1, len(fired) // count)][:count]
    return result | {
        "share": len(firing) / len(sample),
        "mean_patch": pictures.photo(np.mean(patches, axis=0), white),
        "mean_picture": pictures.photo(sample[firing].mean(axis=0), white),
        "examples": [(pictures.photo(picture, white), box) for picture, box in spread],
    }


def _hits(tree: Tree, bits: NDArray) -> NDArray[np.bool_]:
    """Whether all its literals hold, by line and column of its region, and by picture."""
    top, bottom, left, right = tree.region
    holds = [
        bits[plane, top - up : bottom - up, left - back : right - back] == value
        for plane, up, back, value in tree.literals
    ]
    return np.logical_and.reduce(holds)


def _mistakes(trial: Trial) -> dict[str, Any]:
    """The surest come first, since those are often wrongly labelled."""
    rows = trial.labelled[(trial.answers != trial.truth)[trial.labelled]]
    leads = trial.scores[rows].max(axis=1) - trial.scores[rows, trial.truth[rows]]
    names, files, white = trial.model.target.names, trial.table.files, trial.pictures.max()
    wrong = [
        (
            pictures.photo(trial.pictures[row], white),
            names[trial.truth[row]],
            names[trial.answers[row]],
            f"row {trial.table.frame.index[row] + 1}" if files is None else files[row],
        )
        for row in rows[np.argsort(-leads, kind="stable")[:MOST_WRONG]]
    ]
    return {"wrong": wrong, "wrong_count": len(rows)}
