"""The single faults of a sliding forest: in a tree, its region, a vote or a threshold."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gatewood.models.faults.search import UNEXCITED, Codes, Faults, sample
from gatewood.models.picture.golden import Literal, Region, SlidingForest, Tree, tap
from gatewood.models.picture.planes import Planes, as_batch
from gatewood.models.sliding.trees import Trees

MOST_FAULTS = 2**15
REDRAWN_SHARE, MOST_DRAWN = 0.5, 4
NOWHERE = Region(0, 0, 0, 0)


class PictureFaults(Faults):
    """Faulty trees come first, then wrong bits of votes, and then thresholds off by one."""

    batch = 128

    def __init__(self, model: SlidingForest, rng: np.random.Generator) -> None:
        self.model, self.widths, planes = model, [8] * (model.input_bits // 8), model.planes
        trees = [(i, bad) for i, tree in enumerate(model.trees) for bad in _faulty(tree, planes)]
        # The core keeps each vote less the least of its tree's.
        kept = model.votes - model.votes.min(axis=1, keepdims=True)
        votes = np.argwhere(np.ones((*kept.shape, int(kept.max(initial=0)).bit_length())))
        read = sorted({literal.plane for tree in model.trees for literal in tree.literals})
        thresholds = [(plane, step) for plane in read for step in (-1, 1)]

        self.total = len(trees) + len(votes) + len(thresholds)
        chosen = sample(self.total, MOST_FAULTS, rng)
        self.count, ends = len(chosen), [len(trees), len(trees) + len(votes)]
        self._ends = np.searchsorted(chosen, ends)
        of_trees, of_votes, of_thresholds = np.split(chosen, self._ends)
        self._bad_trees = [trees[index][1] for index in of_trees]
        self._thresholds = [thresholds[index - ends[1]] for index in of_thresholds]
        voters, self._classes, bits = votes[of_votes - ends[0]].T
        self._errors = (kept[voters, self._classes] ^ 1 << bits) - kept[voters, self._classes]
        self._owners = np.array([*(trees[index][0] for index in of_trees), *voters], int)
        self._sliding = Trees.listed(
            [tree.region.positions(planes.columns) for tree in self._bad_trees],
            [[tap(each, planes) for each in tree.literals] or [(0, 0)] for tree in self._bad_trees],
        )
        self._is_stuck_on = np.array([not tree.literals for tree in self._bad_trees], bool)

    def faulty(self, fault: int) -> SlidingForest:
        model, trees = self.model, list(self.model.trees)
        if fault >= self._ends[1]:
            (index, step), planes = self._thresholds[fault - self._ends[1]], [*model.planes.planes]
            planes[index] = planes[index]._replace(threshold=planes[index].threshold + step)
            return replace(model, planes=replace(model.planes, planes=tuple(planes)))
        owner = self._owners[fault]
        if (vote := fault - self._ends[0]) < 0:
            trees[owner] = self._bad_trees[fault]
            if not trees[owner].literals:
                biases = np.add(model.biases, trees.pop(owner).votes).tolist()
                return replace(model, trees=tuple(trees), biases=tuple(biases))
        else:
            votes = list(trees[owner].votes)
            votes[self._classes[vote]] += int(self._errors[vote])
            trees[owner] = trees[owner]._replace(votes=tuple(votes))
        return replace(model, trees=tuple(trees))

    def simulate(self, codes: Codes, faults: NDArray, shown: NDArray) -> tuple[NDArray, NDArray]:
        model, pictures, classes = self.model, codes.astype(np.uint8), len(self.model.biases)
        fired = model.fired(pictures).astype(bool)
        # Ranks never tie, and order the classes as the argmax does.
        ranks = classes * model.scores(pictures).astype(np.int64) - np.arange(classes)
        winners, rows = ranks.argmax(axis=1), np.arange(len(codes))
        leads = (ranks.max(axis=1, keepdims=True) - ranks).T
        leads[winners, rows] = UNEXCITED
        distances = np.empty((len(faults), len(codes)), np.int64)
        kinds = np.searchsorted(self._ends, faults, "right")

        which, sliding = faults[kinds == 0], self._sliding
        bits = model.planes.bits(as_batch(model.planes.cells(pictures)))
        bad = Trees(sliding.positions, sliding.spans[which], sliding.literals[which]).fired(bits)
        bad[self._is_stuck_on[which]] = 1
        gains = classes * (model.votes[:, winners][:, None] - model.votes[:, :, None])
        if_turned = (leads + np.where(fired[:, None], -gains, gains)).min(axis=1)
        owners = self._owners[which]
        turned = bad[:, : len(codes)] != fired[owners]
        distances[kinds == 0] = np.where(turned, if_turned[owners], UNEXCITED)

        which = faults[kinds == 1]
        wrong, errors = self._classes[which - self._ends[0]], self._errors[which - self._ends[0]]
        errors = classes * errors[:, None]
        left = np.where(
            wrong[:, None] == winners, leads.min(axis=0) + errors, leads[wrong] - errors
        )
        distances[kinds == 1] = np.where(fired[self._owners[which]], left, UNEXCITED)

        for row in np.flatnonzero(kinds == 2):
            changed = self.faulty(faults[row]).scores(pictures).argmax(axis=1) != winners
            distances[row] = np.where(changed, 0, leads.min(axis=0))

        np.maximum(distances, 0, out=distances)
        evaluations = 3 + np.count_nonzero(kinds == 2)
        self.work += 30 * (distances.size + gains.size) + 5 * evaluations * codes.size + 3e7
        if len(shown):
            shown[:, : -(-len(faults) // 8)] = np.packbits(distances.T == 0, 1, "little")
        return distances.min(axis=1), distances.argmin(axis=1)

    def excite(self, codes: Codes, faults: NDArray, distances: NDArray, seed: int) -> None:
        """Draws what the tree, or its faulty twin, looks for, and brings the scores closer."""
        rng, planes = np.random.default_rng(seed), self.model.planes
        # A trained model's winner leads by many votes, which a few pixels would never wear down.
        for row in np.flatnonzero(rng.random(len(codes)) < REDRAWN_SHARE):
            picture = codes[row].reshape(planes.height, planes.width, planes.bands)
            other = codes[rng.integers(len(codes))].reshape(picture.shape)
            patch = tuple(
                slice(*np.sort(rng.integers(side + 1, size=2))) for side in picture.shape[:2]
            )
            picture[patch] = (
                other[patch] if rng.random() < 0.5 else rng.integers(256, size=planes.bands)
            )
            for index in rng.permutation(len(self.model.trees))[: rng.integers(MOST_DRAWN)]:
                _draw_tree(picture, self.model.trees[index], planes, rng)
        for row in np.flatnonzero((distances >= UNEXCITED) & (faults < self._ends[1])):
            trees = [self.model.trees[self._owners[faults[row]]]]
            twins = self._bad_trees[faults[row] : faults[row] + 1]
            trees += [twin for twin in twins if twin.region != NOWHERE]
            picture = codes[row].reshape(planes.height, planes.width, planes.bands)
            _draw_tree(picture, trees[rng.integers(len(trees))], planes, rng)


def _faulty(tree: Tree, planes: Planes) -> Iterator[Tree]:
    """Stuck either way, with a literal stuck or inverted, or with an edge of its region moved."""
    yield tree._replace(region=NOWHERE)
    yield tree._replace(literals=())
    for index, literal in enumerate(tree.literals):
        others = tree.literals[:index] + tree.literals[index + 1 :]
        yield tree._replace(literals=others)
        yield tree._replace(literals=(*others, literal._replace(value=1 - literal.value)))
    channels = [(literal, planes.planes[literal.plane].channel) for literal in tree.literals]
    up = max(literal.up + (channel == "down") for literal, channel in channels)
    back = max(literal.left + (channel == "across") for literal, channel in channels)
    for edge, place in tree.region._asdict().items():
        for step in (-1, 1):
            top, bottom, left, right = region = tree.region._replace(**{edge: place + step})
            if up <= top < bottom <= planes.lines and back <= left < right <= planes.columns:
                yield tree._replace(region=region)


def _draw_tree(picture: NDArray, tree: Tree, planes: Planes, rng: np.random.Generator) -> None:
    top, bottom, left, right = tree.region
    line, column = rng.integers([top, left], [bottom, right]).tolist()
    # A difference is drawn after the neighbour from which it is taken.
    for literal in sorted(tree.literals, key=lambda each: (-each.up, -each.left)):
        _draw(picture, literal, line - literal.up, column - literal.left, planes)


def _draw(picture: NDArray, literal: Literal, line: int, column: int, planes: Planes) -> None:
    """Makes a cell just meet a literal, as far as one cell can."""
    (channel, threshold), side = planes.planes[literal.plane], planes.block
    level, y, x = threshold - 1 + literal.value, line * side, column * side
    cell = picture[y : y + side, x : x + side]
    if channel in ("red", "blue"):
        cell[..., 0 if channel == "red" else 2] = (cell[..., 1].astype(int) + level).clip(0, 255)
        return
    if channel != "grey":
        y, x = (y, x - side) if channel == "across" else (y - side, x)
        tones = planes.tones or range(256)
        level += tones[int(picture[y : y + side, x : x + side].mean())]
        level = int(np.searchsorted(tones, level + 1 - literal.value)) - 1 + literal.value
    cell[:] = min(max(level, 0), 255)
