"""The trainer's schedule: grow a forest while that helps, then settle it on its budget."""

from copy import copy, deepcopy

import numpy as np
from numpy.typing import NDArray

from gatewood.models.aim import NO_AIM, Aim
from gatewood.models.chances import fit_chances
from gatewood.models.examples import Examples
from gatewood.models.forest.bitslice import plane_maker
from gatewood.models.forest.calibration import calibrate
from gatewood.models.forest.candidates import candidate_literals, literal_pricer, second_bits
from gatewood.models.forest.compaction import compact
from gatewood.models.forest.diagram import SURE_STEP, diagram_forests
from gatewood.models.forest.distortion import Distortion
from gatewood.models.forest.export import export_forest
from gatewood.models.forest.golden import Forest
from gatewood.models.forest.growth import LearningCurve
from gatewood.models.forest.objectives import Classification, Objective, Regression
from gatewood.models.forest.pool import Pool, Shard
from gatewood.models.forest.search import Search
from gatewood.models.forest.selection import Judge, Sizer
from gatewood.models.forest.steering import (
    LEAST_PRICE,
    adapt_step,
    adapt_to_noise,
    keep_plain,
    reprice,
    round_biases,
    steer,
)
from gatewood.models.forest.teacher import LEAST_SHARE, Teacher, can_teach, new_teacher
from gatewood.models.forest.terms import Terms
from gatewood.models.forest.working_set import working_set
from gatewood.models.forest.zooming import find_zooms, zoomed, zoomed_codes
from gatewood.models.progress import log, progress_bar
from gatewood.models.rare import part_rows, rare_classes
from gatewood.models.threads import parallel_map

VALIDATION_SHARE = 0.15
"""Enough to tell sizes apart, and few enough that the best size holds for all the rows."""
TREE_LUTS, CLASS_LUTS = 10, 4.0
"""About what one tree takes with its literals and votes, and one class in the argmax."""
FIRST_SAVING = 0.01
"""A guess that sets the first price: the first forest saves this share of the blind loss."""
GROWTH = 1.1
"""How much larger each sweep may make the forest."""
SLACK = 0.05
"""How far over its goal a forest may go for a while."""
FULL_GROWN = 0.9
"""The share of the budget at which growth ends. Settling fills the rest."""
ALLOWANCE = 1.25
"""A forest that stops growing settles at this many times its useful size, as it gains rows."""
SMALL_FOREST, MIDDLING_FOREST = 100, 500
"""In LUTs. The best states of the first are kept all along, and of the second in late sweeps."""
GATE_VISITS, SWEEP_VISITS, FULL_EFFORT_ROWS = 32_000, 50, 2000
SWEEPS = (28, 320)
"""Settling takes about `GATE_VISITS`, or fewer on few rows, in a number of sweeps between these.
A sweep's own work counts as `SWEEP_VISITS`."""
STEP_FIXED, BIASES_WHOLE, LATE = 0.4, 0.7, 0.8
"""The shares of settling at which the votes' step is fixed, the biases are rounded, and the budget
becomes a hard limit. Each leaves the gates time to adapt before the next."""
HARDENING = (0.5, 0.9)
TIE_BREAK, HOPELESS, HARDNESS = 0.5, 0.3, 1.5
"""Between these shares of settling, the loss comes to resemble the count of wrong answers: it knows
who wins a tie, gives up hopeless rows, and takes a vote as so many times as sure."""
TIGHT_PRICE = 5.0
"""A budget is tight if a LUT's price is above this loss on the real rows. In a forest with LUTs to
spare, a row that is given up is only learned by heart instead."""
EXACTNESS_RATE, MOST_EXACTNESS = 1.1, 0.9
"""Prices are nearly the real gates' before the late sweeps. An input keeps a little of its own
price, lest idle ones fill every gate."""
AIM, LATE_FLOOR = 0.995, 0.97
"""As shares of the goal: the price aims just under it, and late sweeps gain nothing far below."""
TRIM_MARGIN, TRIM_PRICE_RISE, TRIM_TRIES = 0.5, 1.15, 3
"""Trimming aims this many LUTs under the budget, and raises the price until something gives.
After each so many tries, it will save one LUT more than it must."""
WORKING_ROWS = 16384
LATE_WORKING_ROWS = 2 * WORKING_ROWS
"""The noise of a small working set shakes gates out of poor shapes. A large one then cools them."""
SAFE_EXPOSURE, MOST_WIDENING = 8e6, 3.0
"""The noise that a forest learns from a working set grows with its LUTs times the errors of the
whole pool. Past this product, the set widens in step."""
MOST_THREADS = 8
REFRESH_SWEEPS = 2
MEASURE_GROWING, MEASURE_EARLY, MEASURE_LATE = 8, 16, 2
"""Sweeps between measurements of the real size, which are slow, and matter most at the end."""
DISTORTIONS = (None, Distortion(0.5), Distortion(1.0), Distortion(0.25), Distortion(0.25, True))
TRIAL_SWEEPS = 12
PICTURE_SWEEPS, PICTURE_ROWS = 4, 3
"""Distorted pictures never repeat, so they repay this many times the sweeps, and the rows."""


class Trainer:
    def __init__(
        self, examples: Examples, sizer: Sizer, seed: int, aim: Aim = NO_AIM, plain: bool = False
    ) -> None:
        """A `plain` forest avoids shared gates and repeated inputs, as a program pays for each."""
        self._plain = plain
        self._examples, self._rng = examples, np.random.default_rng(seed)
        self._parts = part_rows(examples, VALIDATION_SHARE, self._rng, aim)
        zooms = find_zooms(examples)
        self._zoomed = examples = zoomed(zooms, examples)
        """What the forest reads. Rows are blended and taught in the fields that they came with."""
        self._judge = Judge(examples, self._parts, sizer, aim)
        self._is_table = examples.is_truth_table
        self._kept = [self._judge.decided(each, SURE_STEP) for each in diagram_forests(examples)]
        """Finished forests, any of which may prove better than the last."""
        self._least_errors: dict[int, float] = {}
        """Those of the kept forests, by size."""
        fields = examples.encoder.fields
        self._literals = candidate_literals(fields, examples.codes, examples.strata())
        self._literals += second_bits(fields)
        planes_of = plane_maker(self._literals)
        self._planes_of = lambda codes: planes_of(zoomed_codes(zooms, codes))
        self._prices = literal_pricer(fields, self._literals)
        prices = self._prices(np.zeros(len(self._literals))).astype(float)
        labels, classes = examples.labels, examples.classes
        self._objective: Objective = (
            Classification(labels, classes) if classes else Regression(labels)
        )
        self._may_harden = (
            len(classes) > 2 and aim == NO_AIM and not (self._is_table or rare_classes(labels).size)
        )
        """Only where the answer is all that counts, and no class would be given up whole."""
        self._is_tight, self._hardness, step = False, 1.0, self._objective.first_step
        self._first_goal = CLASS_LUTS * max(2, len(classes)) + TREE_LUTS
        terms = Terms(step, float(FIRST_SAVING * self._objective.blind_loss / self._first_goal))
        self._search = Search(prices, self._objective.scores / step, terms)
        self._curve, self._sweeps, self._pool_size = LearningCurve(), 0, 1
        self._budget = self._overhead = 0.0
        self._widening = 1.0
        self._sharpening = 1.0
        """How much surer than its logits the forest may be, going by the validation rows."""
        self.useful_luts = np.inf
        """The size past which growth no longer helped on the validation rows."""

    def fit(self) -> Forest:
        parts, pictures = self._parts, self._examples.pictures.size > 0
        with parallel_map(MOST_THREADS) as self._map:
            validation = Shard.of_rows(self._planes_of, self._examples, parts.held)
            self._draw_on(parts.training, DISTORTIONS[1] if pictures else None)
            self._grow(validation)
            if self._examples.classes:
                logits = self._search.scorer()(validation.planes)[:, : len(parts.held)]
                self._sharpening = fit_chances(logits, validation.labels)[0]
            if pictures:
                self._draw_on(parts.final, self._best_distortion(parts.training, validation))
            else:
                self._draw_on(parts.final, None, self._better_teacher(validation))
            visits = GATE_VISITS * min(1, len(parts.final) / FULL_EFFORT_ROWS)
            sweeps = int(np.clip(visits / (len(self._search.gates) + SWEEP_VISITS), *SWEEPS))
            sweeps *= PICTURE_SWEEPS if pictures else 1
            for sweep in progress_bar("Settling", sweeps, iterable=range(sweeps), unit="sweep"):
                self._settle((sweep + 1) / sweeps)
                self._keep_if_small()
        return self.trim()

    def trim(self) -> Forest:
        """The best forest that is within budget as the sizer now sees it."""
        search, tries = self._search, 0
        with parallel_map(MOST_THREADS) as self._map:
            while self._measure(forest := self._finished()) > self._budget and search.gates.size:
                # A small forest may have no small step down, so more of a saving counts each time.
                ceiling = self._budget - self._overhead - TRIM_MARGIN
                search.set_terms(floor=ceiling - tries // TRIM_TRIES, ceiling=ceiling)
                self._sweep(LATE_WORKING_ROWS)
                tries += 1
                reprice(search, TRIM_PRICE_RISE ** min(tries, TRIM_TRIES))
        best = self._judge.best([forest, *self._kept]) if self._kept else None
        return compact(best or forest)

    def _grow(self, validation: Shard) -> None:
        """Until the budget, or until a much larger forest does no better on the validation rows."""
        search, curve = self._search, self._curve
        curve.restart()
        goal, self.useful_luts = max(search.luts, self._first_goal), np.inf
        with progress_bar("Growing", unit="LUT") as bar:
            while True:
                if self._sweeps % MEASURE_GROWING == 0:
                    self._measure(self._export(search))
                room = self._budget - self._overhead
                goal = min(goal * GROWTH, max(2 * search.luts, goal), room)
                search.set_terms(ceiling=_with_slack(goal))
                self._sweep(WORKING_ROWS)
                steer(search, goal)
                adapt_step(search, self._objective.steps)
                size = search.luts + self._overhead
                bar.total, bar.n = self._budget, int(np.clip(size, 0, self._budget))
                bar.refresh()
                curve.add(size, self._errors(validation))
                if curve.has_levelled() or search.terms.lut_price <= LEAST_PRICE:
                    self.useful_luts = ALLOWANCE * curve.useful_size() + TREE_LUTS
                    return
                if goal >= room and search.luts > FULL_GROWN * room:
                    return

    def _keep_if_small(self) -> None:
        """A small forest changes by large steps, so its last state may be far from its best."""
        search, goal = self._search, min(self._budget, self.useful_luts)
        if goal > SMALL_FOREST or search.luts + self._overhead > goal + TREE_LUTS / 2:
            return
        size, error = int(search.luts + self._overhead), self._errors(self._pool.real[0]).sum()
        if all(error < least for luts, least in self._least_errors.items() if luts <= size):
            self._least_errors[size] = error
            self._kept.append(self._finished())

    def _best_distortion(self, rows: NDArray, validation: Shard) -> Distortion | None:
        """Train a copy of the forest on each for a while, and keep the best on validation rows."""
        grown, trials = self._search, []
        for distortion in progress_bar("Trying distortions", iterable=DISTORTIONS):
            self._search, errors = deepcopy(grown), []
            self._draw_on(rows, distortion)
            for _ in range(TRIAL_SWEEPS):
                self._settle(0.0)
                errors.append(self._errors(validation).sum())
            trials.append((sum(errors[TRIAL_SWEEPS // 2 :]), distortion, self._search))
        _, best, self._search = min(trials, key=lambda trial: trial[0])
        log.info("On validation rows, the best was %s.", best or "no distortion")
        return best

    def _better_teacher(self, validation: Shard) -> Teacher | None:
        """A teacher, if one can be had that knows more than the forest about validation rows.

        A forest that had stopped short of its budget grows on under it.
        """
        if not can_teach(self._examples):
            return None
        seed = int(self._rng.integers(2**31))
        teacher = new_teacher(self._examples, self._objective, self._parts, seed)
        teacher.weigh(self._outputs(validation))
        if teacher.share < LEAST_SHARE:
            return None
        if self.useful_luts < self._budget:
            self._draw_on(self._parts.training, None, teacher)
            self._grow(validation)
        teacher.learn_final_rows()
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
        if progress < STEP_FIXED:
            adapt_step(search, self._objective.steps)
        if progress > BIASES_WHOLE and self._examples.classes and not search.terms.whole_biases:
            round_biases(search)
        search.set_terms(exactness=min(MOST_EXACTNESS, EXACTNESS_RATE * progress))
        if progress <= HARDENING[0]:
            self._is_tight = search.terms.lut_price > TIGHT_PRICE * self._pool.copies
        elif self._examples.classes:
            self._harden(float(np.interp(progress, HARDENING, (0, 1))))
        late = progress > LATE
        if self._sweeps % (MEASURE_LATE if late else MEASURE_EARLY) == 0:
            size = self._measure(self._export(search))
            if late and size <= self._budget and size <= MIDDLING_FOREST:
                self._kept.append(self._finished())
        goal = min(self._budget, self.useful_luts) - self._overhead
        floor, ceiling = (LATE_FLOOR * goal, goal) if late else (0.0, _with_slack(goal))
        search.set_terms(floor=floor, ceiling=ceiling)
        rows = LATE_WORKING_ROWS if late else WORKING_ROWS
        self._sweep(rows * PICTURE_ROWS if self._examples.pictures.size else rows)
        steer(search, AIM * goal)

    def _harden(self, share: float) -> None:
        search = self._search
        search.set_terms(tie_break=TIE_BREAK)
        if self._may_harden and self._is_tight:
            step, self._hardness = search.terms.step / self._hardness, HARDNESS**share
            search.set_terms(step=step * self._hardness, hopeless=HOPELESS * share)

    def _sweep(self, rows: int) -> None:
        search = self._search
        self._sweeps += 1
        if self._sweeps % (1 if self._examples.pictures.size else REFRESH_SWEEPS) == 0:
            self._pool.refresh(self._rng, self._map)
        rows = int(rows * self._widening)
        working, error = working_set(
            self._pool, search, self._objective, rows, self._rng, self._map
        )
        if not self._examples.pictures.size:
            exposure = search.luts * error * self._pool.size
            self._widening = np.clip(exposure / SAFE_EXPOSURE, 1, MOST_WIDENING)
        if not self._is_table:
            row_weight = self._pool.size / len(working.fit.weights)
            adapt_to_noise(search, self._objective.noise(error), self._pool.copies, row_weight)
            if self._plain:
                keep_plain(search)
        search.sweep(working, self._rng)

    def _outputs(self, shard: Shard) -> NDArray:
        return shard.outputs(self._objective, self._search.scorer())

    def _errors(self, shard: Shard) -> NDArray:
        return self._objective.errors(self._outputs(shard), shard.targets(self._objective))

    def _export(self, search: Search) -> Forest:
        return export_forest(search, self._literals, self._zoomed, self._objective)

    def _finished(self) -> Forest:
        """The forest as it would be if training ended now."""
        search = copy(self._search)
        if self._examples.classes and not search.terms.hopeless:
            calibrate(search, self._pool.real[0], self._objective)
        step = self._sharpening * search.terms.step / self._hardness
        return self._judge.decided(self._export(search), step)

    def _measure(self, forest: Forest) -> float:
        """The real size. What the prices leave out of it is kept as the overhead."""
        size, self._budget = self._judge.size(forest)
        search = self._search
        search.literal_luts = self._prices(search.uses[: len(self._literals)]).astype(float)
        self._overhead = size - search.luts
        return size


def _with_slack(goal: float) -> float:
    """A new tree must be able to enter before the price drives a worse one out."""
    return goal + max(SLACK * goal, TREE_LUTS)
