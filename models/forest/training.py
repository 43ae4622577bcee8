"""The trainer's schedule: grow a forest while that helps, then settle it on its budget."""

from collections.abc import Callable
from copy import deepcopy

import numpy as np
from numpy.typing import NDArray

from gatewood.models.examples import Examples, held_out_rows
from gatewood.models.forest.bitslice import plane_maker
from gatewood.models.forest.calibration import calibrate
from gatewood.models.forest.candidates import candidate_literals, literal_price
from gatewood.models.forest.distortion import Distortion
from gatewood.models.forest.export import export_forest
from gatewood.models.forest.golden import Forest
from gatewood.models.forest.objectives import Classification, Objective, Regression
from gatewood.models.forest.pool import Pool, Shard
from gatewood.models.forest.search import BATCH, Search
from gatewood.models.forest.steering import (
    LEAST_PRICE,
    adapt_ridge,
    adapt_step,
    reprice,
    round_biases,
    steer,
)
from gatewood.models.forest.teacher import LEAST_SHARE, Teacher, can_teach
from gatewood.models.forest.voting import Terms
from gatewood.models.forest.working_set import working_set
from gatewood.models.progress import log, progress_bar
from gatewood.models.threads import parallel_map

VALIDATION_SHARE = 0.15
MOST_VALIDATION_ROWS = 8192
GROWTH = 1.1
"""How much larger each sweep may make the forest."""
PATIENCE = 2.5
"""Growth stops once a forest this many times the size of the best has done no better."""
TREE_VISITS = 12_000
SWEEPS = (40, 200)
"""Settling takes about `TREE_VISITS`, in a number of sweeps between these."""
WORKING_ROWS = 16384
LATE_WORKING_ROWS = 3 * WORKING_ROWS
"""The noise of a small working set shakes trees out of poor shapes. A large one then cools them."""
NEW_TREES = 0.4
"""New trees to try in a sweep, for each that there is."""
REFRESH_SWEEPS = 4
DISTORTIONS = (None, Distortion(0.5), Distortion(1.0), Distortion(0.25), Distortion(0.25, True))
TRIAL_SWEEPS = 12
PICTURE_SWEEPS, PICTURE_ROWS = 4, 3
"""Distorted pictures never repeat, so they repay this many times the sweeps, and the rows."""

Sizer = Callable[[Forest], tuple[float, int]]
"""Gives a forest's size and the size that it may have, in LUTs."""


class Trainer:
    def __init__(self, examples: Examples, sizer: Sizer, seed: int) -> None:
        self._examples, self._sizer, self._rng = examples, sizer, np.random.default_rng(seed)
        fields = examples.encoder.fields
        self._literals = candidate_literals(fields, examples.codes, examples.strata())
        self._planes_of = plane_maker(self._literals)
        prices = [literal_price(item, fields[item.field].width) for item in self._literals]
        labels, classes = examples.labels, examples.classes
        self._objective: Objective = (
            Classification(labels, classes) if classes else Regression(labels)
        )
        step = self._objective.first_step
        self._first_goal = 4.0 * max(2, len(classes)) + 10
        # A first guess: the first forest saves a hundredth of the loss of guessing blindly.
        terms = Terms(step, self._objective.blind_loss / 100 / self._first_goal)
        self._search = Search(prices, self._objective.scores / step, terms)
        self._sweeps, self._pool_size = 0, 1
        self._budget = self._overhead = 0.0
        self.useful_luts = np.inf
        """The size past which growth no longer helped on the validation rows."""

    def fit(self) -> Forest:
        rows = np.arange(len(self._examples.labels))
        share = min(VALIDATION_SHARE, MOST_VALIDATION_ROWS / len(rows))
        held = held_out_rows(self._examples.labels, share, self._rng)
        pictures = self._examples.pictures.size > 0
        with parallel_map(BATCH) as self._map:
            validation = Shard.of_rows(self._planes_of, self._examples, rows[held])
            self._draw_on(rows[~held], DISTORTIONS[1] if pictures else None)
            self._grow(validation)
            if pictures:
                self._draw_on(rows, self._best_distortion(rows[~held], validation))
            else:
                self._draw_on(rows, None, self._better_teacher(held, validation))
            visits = TREE_VISITS * min(1, len(rows) / 2000)
            sweeps = int(np.clip(visits / (len(self._search.voters) + 20), *SWEEPS))
            sweeps *= PICTURE_SWEEPS if pictures else 1
            for sweep in progress_bar("Settling", sweeps, iterable=range(sweeps), unit="sweep"):
                self._settle((sweep + 1) / sweeps)
        return self.trim()

    def trim(self) -> Forest:
        """The forest, less whatever it must lose to be within budget as the sizer now sees it."""
        search, tries = self._search, 0
        with parallel_map(BATCH) as self._map:
            while self._measure(final=True) > self._budget and search.voters:
                # A small forest may have no small step down, so more of a saving counts each time.
                search.ceiling = self._budget - self._overhead - 0.5
                search.floor = search.ceiling - tries // 3
                self._sweep(LATE_WORKING_ROWS)
                tries += 1
                reprice(search, 1.15 ** min(tries, 3))
        return self._export()

    def _grow(self, validation: Shard) -> None:
        """Until the budget, or until a much larger forest does no better on the validation rows."""
        search, errors, best_error, best_size = self._search, [], np.inf, 0.0
        goal, self.useful_luts = max(search.luts, self._first_goal), np.inf
        with progress_bar("Growing", unit="LUT") as bar:
            while True:
                if self._sweeps % 4 == 0:
                    self._measure()
                room = self._budget - self._overhead
                goal = min(goal * GROWTH, max(2 * search.luts, goal), room)
                search.ceiling = 1.05 * goal
                self._sweep(WORKING_ROWS)
                steer(search, goal)
                adapt_step(search, self._objective.steps)
                size = search.luts + self._overhead
                bar.total, bar.n = self._budget, int(np.clip(size, 0, self._budget))
                bar.refresh()
                errors.append(self._error(validation))
                # The mean of a few keeps one lucky sweep from ending the growth.
                if (error := float(np.mean(errors[-3:]))) < best_error:
                    best_error, best_size = error, size
                if size > PATIENCE * best_size + 40 or search.terms.lut_price <= LEAST_PRICE:
                    self.useful_luts = 1.25 * best_size + 10
                    return
                if goal >= room and search.luts > 0.9 * room:
                    return

    def _best_distortion(self, rows: NDArray, validation: Shard) -> Distortion | None:
        """Train a copy of the forest on each for a while, and keep the best on validation rows."""
        grown, trials = self._search, []
        for distortion in progress_bar("Trying distortions", iterable=DISTORTIONS):
            self._search, errors = deepcopy(grown), []
            self._draw_on(rows, distortion)
            for _ in range(TRIAL_SWEEPS):
                self._settle(0.0)
                errors.append(self._error(validation))
            trials.append((sum(errors[TRIAL_SWEEPS // 2 :]), distortion, self._search))
        _, best, self._search = min(trials, key=lambda trial: trial[0])
        log.info("On validation rows, the best was %s.", best or "no distortion")
        return best

    def _better_teacher(self, held: NDArray, validation: Shard) -> Teacher | None:
        """A teacher, if one can be had that knows more than the forest about validation rows.

        A forest that had stopped short of its budget grows on under it.
        """
        if not can_teach(self._examples):
            return None
        teacher = Teacher(self._examples, self._objective, held, int(self._rng.integers(2**31)))
        teacher.weigh(self._outputs(validation), held)
        if teacher.share < LEAST_SHARE:
            return None
        if self.useful_luts < self._budget:
            self._draw_on(np.flatnonzero(~held), None, teacher)
            self._grow(validation)
        teacher.learn_all_rows()
        return teacher

    def _draw_on(
        self, rows: NDArray, distortion: Distortion | None, teacher: Teacher | None = None
    ) -> None:
        """The loss grows with the pool, and the price of a LUT keeps pace with it."""
        self._pool = Pool(
            self._planes_of, self._examples, rows, self._rng, self._map, distortion, teacher
        )
        reprice(self._search, self._pool.size / self._pool_size)
        self._pool_size = self._pool.size

    def _settle(self, progress: float) -> None:
        """One sweep, on terms that come closer to the hardware's as `progress` goes from 0 to 1."""
        search = self._search
        if progress < 0.4:
            adapt_step(search, self._objective.steps)
        if progress > 0.7 and self._examples.classes and not search.terms.whole_biases:
            round_biases(search)
        search.set_terms(exactness=min(0.9, 1.1 * progress))
        late = progress > 0.85
        if self._sweeps % (2 if late else 8) == 0:
            self._measure()
        goal = min(self._budget, self.useful_luts) - self._overhead
        search.floor, search.ceiling = (0.97 * goal, goal) if late else (0.0, 1.05 * goal)
        rows = LATE_WORKING_ROWS if late else WORKING_ROWS
        self._sweep(rows * PICTURE_ROWS if self._examples.pictures.size else rows)
        steer(search, 0.995 * goal)

    def _sweep(self, rows: int) -> None:
        search = self._search
        self._sweeps += 1
        if self._sweeps % (1 if self._examples.pictures.size else REFRESH_SWEEPS) == 0:
            self._pool.refresh(self._rng, self._map)
        working, error = working_set(
            self._pool, search, self._objective, rows, self._rng, self._map
        )
        adapt_ridge(search, self._objective.noise(error) * self._pool.copies)
        trees = len(search.voters)
        new_trees = max(BATCH, int(NEW_TREES * trees), len(search.biases) - trees)
        search.sweep(working, new_trees, self._rng, self._map)

    def _outputs(self, shard: Shard) -> NDArray:
        return shard.outputs(self._objective, self._search.scorer())

    def _error(self, shard: Shard) -> float:
        errors = self._objective.errors(self._outputs(shard), shard.targets(self._objective))
        return float(errors.sum())

    def _export(self) -> Forest:
        return export_forest(self._search, self._literals, self._examples, self._objective)

    def _measure(self, final: bool = False) -> float:
        """The real size. What the prices leave out of it is kept as the overhead."""
        if final and self._examples.classes:
            calibrate(self._search, self._pool.real[0], self._objective)
        size, self._budget = self._sizer(self._export())
        self._overhead = size - self._search.luts
        return size
