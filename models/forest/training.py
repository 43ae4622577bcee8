"""The trainer's schedule: grow a forest while that helps, then settle it on its budget.

The size is steered through the price of a LUT, which rises while the forest is too large.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import numba
import numpy as np
from numpy.typing import NDArray

from gatewood.models.examples import Examples, held_out_rows
from gatewood.models.forest.blending import Blender
from gatewood.models.forest.candidates import candidate_literals, literal_price
from gatewood.models.forest.export import export_forest
from gatewood.models.forest.golden import Forest
from gatewood.models.forest.pool import SHARD_ROWS, Shard, squared_errors, working_set
from gatewood.models.forest.search import BATCH, Ledger, Search, Terms
from gatewood.models.progress import progress_bar

VALIDATION_SHARE = 0.15
MOST_VALIDATION_ROWS = 8192
MOST_REAL_ROWS = 4 * SHARD_ROWS
BLENDS_PER_ROW = 16
MOST_BLENDS = 4 * SHARD_ROWS
WORKING_ROWS = 16384
GROWTH = 1.1
TREE_VISITS = 12000
SWEEPS = (40, 200)
LATE = 3
REFRESH = 4
STEP = 0.8
ADAPT = 1.03
STEPS = (0.1, 0.8)
RATIO = 0.7
SEEDLINGS = 0.4
LEAST_PRICE = 1e-3
DEBUG = 0
PATIENCE = 2.5

Sizer = Callable[[Forest], tuple[float, int]]
"""Gives a forest's size and the size that it may have, in LUTs."""


@contextmanager
def _parallel_map() -> Iterator[Callable]:
    threads = min(numba.config.NUMBA_NUM_THREADS, BATCH)  # type: ignore[attr-defined]
    with ThreadPoolExecutor(threads) as executor:
        yield executor.map if threads > 1 else map


class Trainer:
    def __init__(self, examples: Examples, seed: int) -> None:
        self._examples, self._rng = examples, np.random.default_rng(seed)
        fields, labels = examples.encoder.fields, examples.labels
        sample = np.sort(self._rng.permutation(len(labels))[:MOST_REAL_ROWS])
        codes = examples.codes if len(sample) == len(labels) else examples.codes[:, sample]
        self._literals = candidate_literals(fields, codes, labels[sample])
        prices = [literal_price(item, fields[item.field].width) for item in self._literals]
        counts = np.bincount(labels, minlength=len(examples.classes))
        step = STEP if len(counts) > 2 else STEP / 2
        ledger = Ledger(
            np.array(prices, np.float32),
            np.zeros(len(prices), np.int32),
            np.zeros(len(counts), np.int32),
        )
        self._search = Search(ledger, Terms(step, 1.0), np.log(counts / counts[0]) / step)
        self._overhead = self._budget = 0.0
        self.limit = np.inf
        """The size past which growth no longer helped the validation rows."""

    def fit(self, sizer: Sizer) -> Forest:
        labels = self._examples.labels
        share = min(VALIDATION_SHARE, MOST_VALIDATION_ROWS / len(labels))
        held = held_out_rows(labels, share, self._rng)
        with _parallel_map() as self._run:
            self._use_rows(np.flatnonzero(~held))
            self._grow(sizer, self._real_shard(np.flatnonzero(held)))
            self._use_rows(np.arange(len(labels)))
            visits = TREE_VISITS * min(1, len(labels) / 2000)
            sweeps = int(np.clip(visits / (len(self._search.voters) + 20), *SWEEPS))
            for sweep in progress_bar("Settling", sweeps, iterable=range(sweeps), unit="sweep"):
                self._settle(sizer, sweep, (sweep + 1) / sweeps)
        return self.trim(sizer)

    def trim(self, sizer: Sizer) -> Forest:
        """Raise the price of a LUT until the forest is within its budget."""
        with _parallel_map() as self._run:
            for attempt in count():
                size, budget = sizer(forest := self._forest())
                if size <= budget or not self._search.voters:
                    break
                self._sweep(
                    LATE * WORKING_ROWS, 0, self._search.luts, self._search.luts - (size - budget)
                )
                self._reprice(1.1 + 0.05 * attempt)
        return forest

    def _grow(self, sizer: Sizer, validation: Shard) -> None:
        """Until the budget, or until a much larger forest does no better on the validation rows."""
        search, classes = self._search, len(self._examples.classes)
        goal, best_error, best_size = 4.0 * classes + 10, np.inf, 0.0
        self._reprice(
            sum(len(shard.labels) for shard in self._shards) * np.log(classes) / 100 / goal
        )
        with progress_bar("Growing", unit="LUT") as bar:
            for sweep in count():
                self._measure(sizer, sweep)
                room = self._budget - self._overhead
                goal = min(goal * GROWTH, room, max(2 * search.luts, goal))
                self._refresh(sweep)
                self._sweep(WORKING_ROWS, 1.0, 1.05 * goal)
                self._steer(goal)
                self._adapt_step()
                size = search.luts + self._overhead
                bar.total, bar.n = self._budget, int(min(size, self._budget))
                bar.refresh()
                chances = validation.chances(search, search.circuit())
                error = squared_errors(chances, validation.labels).sum()
                if DEBUG and sweep % DEBUG == 0:
                    print(
                        "grow",
                        sweep,
                        int(goal),
                        int(size),
                        len(search.voters),
                        search.terms,
                        error / len(validation.labels),
                    )
                if error < best_error:
                    best_error, best_size = error, size
                if size > PATIENCE * best_size + 40 or search.terms.lut_price <= LEAST_PRICE:
                    self.limit = 1.25 * best_size + 10
                    return
                if goal >= room and search.luts > 0.9 * room:
                    return

    def _settle(self, sizer: Sizer, sweep: int, progress: float) -> None:
        search = self._search
        if progress < 0.4:
            self._adapt_step()
        if progress > 0.7 and not search.terms.whole_biases:
            self._round_biases()
        search.terms = search.terms._replace(exactness=min(0.9, 1.1 * progress))
        search.recount()
        self._measure(sizer, sweep if progress < 0.95 else 0)
        self._refresh(sweep)
        goal = min(self._budget, self.limit) - self._overhead
        late = progress > 0.85
        self._sweep(WORKING_ROWS * (LATE if late else 1), 1.0, goal * (1 if late else 1.05))
        self._steer(goal * (0.995 if late else 1))
        if DEBUG and sweep % (3 * DEBUG) == 0:
            print("settle", sweep, int(goal), int(search.luts), len(search.voters), search.terms)

    def _sweep(self, rows: int, sowing: float, ceiling: float, floor: float = -np.inf) -> None:
        search = self._search
        working = working_set(self._shards, search, rows, self._rng, self._run)
        seedlings = max(
            BATCH, SEEDLINGS * len(search.voters), len(search.biases) - len(search.voters)
        )
        search.sweep(working, int(sowing * seedlings), ceiling, self._rng, self._run)

    def _steer(self, goal: float) -> None:
        self._reprice(float(np.clip((self._search.luts / max(goal, 1)) ** 3, 0.75, 1.3)))

    def _reprice(self, factor: float) -> None:
        terms = self._search.terms
        self._search.terms = terms._replace(lut_price=max(terms.lut_price * factor, LEAST_PRICE))

    def _adapt_step(self) -> None:
        """Coarsen the step while the largest weight is the commoner, and else refine it."""
        search = self._search
        sizes = np.abs([voter.weights for voter in search.voters])
        smallest, largest = np.count_nonzero(sizes == 1), np.count_nonzero(sizes == 4)
        factor = ADAPT ** np.clip(
            (RATIO * largest - smallest) / (0.2 * np.count_nonzero(sizes) + 1), -1, 1
        )
        search.terms = search.terms._replace(
            step=float(np.clip(search.terms.step * factor, *STEPS))
        )

    def _round_biases(self) -> None:
        """Only differences count, so all may move together to where rounding changes least."""
        shifted = self._search.biases + np.linspace(0, 1, 20, endpoint=False)[:, None]
        self._search.biases = np.rint(shifted[np.var(shifted - np.rint(shifted), axis=1).argmin()])
        self._search.terms = self._search.terms._replace(whole_biases=True)

    def _measure(self, sizer: Sizer, sweep: int) -> None:
        """Now and then, find out what the prices leave out."""
        if sweep % 8 == 0:
            size, self._budget = sizer(self._forest())
            self._overhead = size - self._search.luts

    def _forest(self) -> Forest:
        return export_forest(self._search, self._literals, self._examples)

    def _use_rows(self, rows: NDArray) -> None:
        examples = self._examples
        self._rows = rows
        blended = np.sort(self._rng.permutation(rows)[:MOST_REAL_ROWS])
        self._blend_labels = examples.labels[blended]
        self._blender = Blender(
            examples.encoder.fields,
            examples.codes.take(blended, axis=1),
            self._blend_labels,
            self._rng,
        )
        real = np.array_split(rows, -(-len(rows) // SHARD_ROWS))
        blends = min(BLENDS_PER_ROW * len(rows), MOST_BLENDS)
        self._blend_shards = -(-blends // SHARD_ROWS)
        self._shards = [
            self._blend_shard(blends // self._blend_shards) for _ in range(self._blend_shards)
        ]
        self._shards += self._run(self._real_shard, real)

    def _refresh(self, sweep: int) -> None:
        if sweep % REFRESH == REFRESH - 1 and self._blend_shards:
            index = sweep // REFRESH % self._blend_shards
            self._shards[index] = self._blend_shard(len(self._shards[index].labels))

    def _real_shard(self, rows: NDArray) -> Shard:
        examples = self._examples
        return Shard.of(self._literals, examples.codes.take(rows, axis=1), examples.labels[rows])

    def _blend_shard(self, size: int) -> Shard:
        sources = np.resize(self._rng.permutation(len(self._blend_labels)), size)
        codes = self._blender.blend(sources, self._rng)
        return Shard.of(self._literals, codes, self._blend_labels[sources])
