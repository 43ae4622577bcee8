"""Training sliding trees: short trials choose a design, and one long course gives the model."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from gatewood.models.encoding.targets import Classes
from gatewood.models.errors import InputError
from gatewood.models.picture.course import SLOTS, Course, affordable, regions_for
from gatewood.models.picture.design import (
    Design,
    Designer,
    other_distortions,
    other_edges,
    other_windows,
)
from gatewood.models.picture.examples import PictureExamples
from gatewood.models.picture.golden import SlidingForest, Tree
from gatewood.models.picture.supply import Supply
from gatewood.models.progress import log, progress_bar
from gatewood.models.rare import decision_shifts, part_rows, rare_classes, repeats
from gatewood.models.sliding import votes as voting
from gatewood.models.threads import parallel_map

Sizer = Callable[[SlidingForest], SlidingForest | None]
"""Gives a model the lanes that suit it, or None if it does not fit."""

VALIDATION_SHARE = 0.15
THRESHOLD_PICTURES, TRIAL_PICTURES = 256, 16_000
MOST_TREES, PICTURES_A_TREE, FEW_TREES = 1500, 2, 32
WORK_A_TREE, MOST_WORK = 2e8, 2.2e11
FULL_PICTURES = 20_000
"""With fewer pictures there is less to learn, and training is shorter."""
TRIAL_SHARE, TRIAL_TREES = 0.015, 64
TREE_POWER = 0.4
"""The loss falls with about this power of the trees, which prices a design's logic."""
ROUNDING_LOSSES = {4: 1.0, 3: 1.015, 2: 1.08}
"""By about what factor the loss rises, for votes of so many bits."""
CLIPPED_SHARE = {4: 0.05, 3: 0.1, 2: 0.5}
"""The share of trees whose votes may spread wider than so many bits hold."""
SMALL_LOSS = 0.01
"""Designs whose losses are all well below this are as good as each other."""
CLEAR_HARM = 0.25
"""A short trial is too small to gain by a distortion, so one is only dropped for so much."""


class Room(NamedTuple):
    trees: int
    vote_bits: int

    @property
    def handicap(self) -> float:
        """The factor on a trial's loss."""
        return ROUNDING_LOSSES[self.vote_bits] / max(self.trees, 1e-9) ** TREE_POWER


class Trainer:
    def __init__(self, examples: PictureExamples, sizer: Sizer, seed: int) -> None:
        self.examples, self.sizer, self.rng = examples, sizer, np.random.default_rng(seed)
        self.parts = part_rows(examples, VALIDATION_SHARE, self.rng)
        self.classes = len(examples.classes)
        self._room, self._supply = cache(self._find_room), cache(self._make_supply)
        self._losses = cache(self._try)
        self._trial_seed = self.rng.integers(2**32)

    def fit(self) -> SlidingForest:
        # BLAS would add in an order that depends on its threads.
        with threadpool_limits(1), parallel_map(32) as run:
            design = self._choose(run)
            trees, block = self._room(design).trees, design.planes.block
            log.info("Training %s trees, with %s.", f"{trees:,}", design)
            self.course = course = Course(design, trees, self.classes, self.rng, run)
            effort = affordable(self._work(trees), design, trees, self.classes)
            supplies = (self._supply(block, part) for part in ("training", "held", "final"))
            for _ in progress_bar(
                "Training", effort.rounds, iterable=course.rounds(effort, *supplies), unit="round"
            ):
                pass
        return self.trim()

    def trim(self) -> SlidingForest:
        """The model, less as many of its weakest trees as the sizer now asks."""
        with threadpool_limits(1):
            while not (model := self.sizer(self._model())):
                if not len(self.course.search):
                    raise _no_room()
                self.course.search.drop(1 + len(self.course.search) // 200)
        return model

    def _choose(self, run: Callable) -> Design:
        examples, rows = self.examples, self.rng.permutation(self.parts.training)
        designer = Designer(examples.pictures[rows[:THRESHOLD_PICTURES]])
        usual, *other_blocks = designer.blocks()
        designs = list(designer.plain_and_edged(usual))
        most = max(self._room(design).trees for design in designs)
        if not most:
            raise _no_room()
        self._trial_trees = min(most, max(TRIAL_TREES, self.classes))
        work = TRIAL_SHARE * self._work(most)
        self._trial_effort = affordable(work, designs[0], self._trial_trees, self.classes)
        with progress_bar("Choosing planes, window and distortions", 5) as bar:
            design = self._best(designs, run)
            place = designs.index(design)
            for others in (
                lambda _: [list(designer.plain_and_edged(block))[place] for block in other_blocks],
                other_edges,
                other_windows,
            ):
                bar.update()
                design = self._best([design, *others(design)], run)
            bar.update()
            return self._best([design, *other_distortions(design)], run)

    def _best(self, designs: Iterable[Design], run: Callable) -> Design:
        """A later design must beat the first by more than chance would."""
        designs = [design for design in dict.fromkeys(designs) if self._room(design).trees]
        losses = [
            (each + SMALL_LOSS) * self._room(design).handicap
            for design, each in zip(designs, run(self._losses, designs), strict=True)
        ]
        gains = []
        for design, each in zip(designs, losses, strict=True):
            gain = losses[0] - each
            is_milder = sum(design.distortion[:4]) < sum(designs[0].distortion[:4])
            gains.append(
                gain.mean()
                - gain.std() / len(gain) ** 0.5
                - is_milder * CLEAR_HARM * losses[0].mean()
            )
            log.debug("Priced loss %.3f with %s.", each.mean() / losses[0].mean(), design)
        return designs[np.argmax(gains)]

    def _try(self, design: Design) -> NDArray:
        block, trees = design.planes.block, self._trial_trees
        course = Course(design, trees, self.classes, np.random.default_rng(self._trial_seed))
        for _ in course.rounds(self._trial_effort, self._supply(block, "trial")):
            pass
        return course.losses(self._supply(block, "held"))

    def _work(self, trees: int) -> float:
        share = min(1, (len(self.examples.labels) / FULL_PICTURES) ** 0.8)
        return share * min(MOST_WORK, WORK_A_TREE * trees)

    def _make_supply(self, block: int, part: str) -> Supply:
        examples, rng = self.examples, np.random.default_rng(self._trial_seed)
        rows = getattr(self.parts, "training" if part == "trial" else part)
        rows = rng.permutation(
            np.repeat(rows, 1 if part == "held" else repeats(examples.labels)[rows])
        )
        planes = replace(Designer(examples.pictures).bare, block=block)
        return Supply(examples, planes, rows[: TRIAL_PICTURES if part == "trial" else None], rng)

    def _find_room(self, design: Design) -> Room:
        """Found by sizing models of random trees."""
        rng, rooms = np.random.default_rng(0), []
        most = min(MOST_TREES, FEW_TREES + len(self.parts.final) // PICTURES_A_TREE)
        literals, regions = list(design.literals.values()), design.regions
        places, homes = (
            rng.integers(len(literals), size=(most, SLOTS)),
            rng.permutation(len(regions)),
        )
        shapes = [tuple(literals[place] for place in row) for row in places.tolist()]
        for bits in ROUNDING_LOSSES:
            half = 2 ** (bits - 1)
            votes = rng.normal(0, half / 2.5, (most, self.classes)).round().clip(-half, half - 1)
            rows = list(map(tuple, votes.astype(int).tolist()))

            def is_too_large(count: int) -> bool:
                shared = min(regions_for(count), len(regions))
                trees = [Tree(regions[homes[i % shared]], shapes[i], rows[i]) for i in range(count)]  # noqa: B023
                return not self.sizer(self._forest(design, trees, [0] * self.classes))

            rooms.append(Room(bisect_left(range(1, most + 1), True, key=is_too_large), bits))
        return min(rooms, key=lambda room: room.handicap)

    def _model(self) -> SlidingForest:
        design, search, examples = self.course.design, self.course.search, self.examples
        bits = self._room(design).vote_bits
        spread = (
            np.quantile(np.ptp(search.votes[:-1], axis=1), 1 - CLIPPED_SHARE[bits])
            if len(search)
            else 0
        )
        *votes, biases = voting.rounded(
            search.votes, search.inverse, bits, max(spread / (2**bits - 1), 0.02)
        ).tolist()
        trees = [
            Tree(
                design.regions[home],
                tuple(sorted({design.literals[tap]._replace(value=value) for tap, value in slots})),
                tuple(row),
            )
            for home, slots, row in zip(search.homes, search.literals.tolist(), votes, strict=True)
            if max(row) > min(row)
        ]
        model = self._forest(design, trees, biases)
        if len(rare := rare_classes(examples.labels)):
            rows = self.parts.deciding
            scores = model.scores(examples.pictures[rows].reshape(len(rows), -1))
            biases += decision_shifts(scores.T, examples.labels[rows], rare)
        return self._forest(design, trees, list(map(int, biases)))

    def _forest(self, design: Design, trees: list[Tree], biases: list[int]) -> SlidingForest:
        return SlidingForest(
            planes=design.planes,
            trees=tuple(trees),
            biases=tuple(biases),
            target=Classes(self.examples.classes),
            lanes=1,
            source=self.examples.source,
        )


def _no_room() -> InputError:
    return InputError(
        "there is no room for any tree; give more --luts, a larger board, or a smaller --image"
    )
