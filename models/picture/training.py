"""Training sliding trees: short trials choose a design, and one long course gives the model."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from gatewood.models.aim import NO_AIM, Aim
from gatewood.models.deciding import Decider
from gatewood.models.encoding.targets import Classes
from gatewood.models.errors import InputError
from gatewood.models.picture.course import Course, affordable
from gatewood.models.picture.design import Design, Designer
from gatewood.models.picture.examples import PictureExamples
from gatewood.models.picture.golden import SlidingForest, Tree
from gatewood.models.picture.room import Sizer, find_room
from gatewood.models.picture.supply import Supply
from gatewood.models.picture.trials import Trials
from gatewood.models.progress import log, progress_bar
from gatewood.models.rare import part_rows, repeats
from gatewood.models.sliding.search import TOGETHER
from gatewood.models.sliding.votes import rounded, vote_step
from gatewood.models.threads import parallel_map

VALIDATION_SHARE = 0.15
THRESHOLD_PICTURES = 256
MOST_TREES = 1500
FEW_TREES, PICTURES_A_TREE = 32, 2
"""Past so many trees, and one for each so many pictures, more would have nothing to learn."""
USUAL_WORK, USUAL_TREES, TREE_POWER = 3.2e10, 300, 0.6
"""Work grows in step with the trees. Fewer save less, since they need as many pictures drawn."""
FULL_PICTURES, PICTURE_POWER = 20_000, 0.6
"""With fewer pictures there is less to learn, and work shrinks with this power of their share."""
TRIAL_SHARE, TRIAL_TREES, TRIAL_PICTURES = 0.015, 64, 16_000
"""Each of about a dozen trials gets this share of the work."""
TRIMMED_SHARE = 0.005
NO_ROOM = "there is no room for any tree; give more --luts, a larger board, or a smaller --image"


class Trainer:
    def __init__(
        self, examples: PictureExamples, sizer: Sizer, seed: int, aim: Aim = NO_AIM
    ) -> None:
        self._examples, self._sizer, self._rng = examples, sizer, np.random.default_rng(seed)
        self._parts = part_rows(examples, VALIDATION_SHARE, self._rng, aim)
        self._decider = Decider(examples, self._parts, aim)
        self._classes = len(examples.classes)
        sample = self._rng.permutation(self._parts.training)[:THRESHOLD_PICTURES]
        self._designer, self._seed = Designer(examples.pictures[sample]), self._rng.integers(2**32)
        most = min(MOST_TREES, FEW_TREES + len(self._parts.final) // PICTURES_A_TREE)
        self._room = cache(partial(find_room, classes=self._classes, sizer=sizer, most=most))

    def fit(self) -> SlidingForest:
        # BLAS would add in an order that depends on its threads.
        with threadpool_limits(1), parallel_map(TOGETHER) as run:
            design, parts = self._choose(run), self._parts
            trees, block = self._room(design).trees, design.planes.block
            log.info("Training %s trees, with %s.", f"{trees:,}", design)
            self._course = Course(design, trees, self._classes, self._rng, run)
            effort = affordable(self._work(trees), design, trees, self._classes)
            training, final = map(partial(self._learning, block), [parts.training, parts.final])
            with progress_bar("Training", effort.rounds, unit="round") as bar:
                self._course.follow(effort, training, self._held(block), final, bar.update)
        return self.trim()

    def trim(self) -> SlidingForest:
        """The model, less as many of its weakest trees as the sizer now asks."""
        search = self._course.search
        with threadpool_limits(1):
            while not (model := self._sizer(self._model())):
                if not len(search):
                    raise InputError(NO_ROOM)
                search.drop(1 + int(TRIMMED_SHARE * len(search)))
        return model

    def _choose(self, run: Callable) -> Design:
        plainest = self._designer.designs(self._designer.blocks()[0])[0]
        if not (most := self._room(plainest).trees):
            raise InputError(NO_ROOM)
        trees = min(most, max(TRIAL_TREES, self._classes))
        effort = affordable(TRIAL_SHARE * self._work(most), plainest, trees, self._classes)

        @cache
        def supplies(block: int) -> tuple[Supply, Supply]:
            return self._learning(block, self._parts.training, TRIAL_PICTURES), self._held(block)

        trials = Trials(self._room, supplies, trees, self._classes, effort, int(self._seed), run)
        return trials.choose(self._designer)

    def _work(self, trees: int) -> float:
        share = min(1, len(self._parts.final) / FULL_PICTURES) ** PICTURE_POWER
        size = trees / USUAL_TREES
        return share * USUAL_WORK * max(size, size**TREE_POWER)

    def _learning(self, block: int, rows: NDArray, most: int | None = None) -> Supply:
        rng = np.random.default_rng(self._seed)
        rows = np.repeat(rows, repeats(self._examples.labels)[rows])
        return Supply(self._examples, self._designer.bare(block), rng.permutation(rows)[:most], rng)

    def _held(self, block: int) -> Supply:
        rng = np.random.default_rng(self._seed)
        return Supply(self._examples, self._designer.bare(block), self._parts.held, rng)

    def _model(self) -> SlidingForest:
        design, search, examples = self._course.design, self._course.search, self._examples
        bits = self._room(design).vote_bits
        *votes, biases = rounded(search.votes, search.inverse, bits).tolist()
        trees = []
        for home, slots, row in zip(search.homes, search.literals.tolist(), votes, strict=True):
            literals = {design.literals[tap]._replace(value=value) for tap, value in slots}
            if max(row) > min(row):
                trees.append(Tree(design.regions[home], tuple(sorted(literals)), tuple(row)))
        model = SlidingForest(
            planes=design.planes,
            trees=tuple(trees),
            biases=tuple(biases),
            target=Classes(examples.classes),
            source=examples.source,
        )
        pictures = examples.pictures.reshape(len(examples.pictures), -1)
        step = self._course.sharpening * vote_step(search.votes, bits)
        return self._decider.decide(model, lambda rows: model.scores(pictures[rows]), step)
