"""Training trees for each bit of the answer's word, a round of voters at a time."""

from bisect import bisect_left
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewood.models.aim import NO_AIM, Aim
from gatewood.models.counters.circuit import assemble
from gatewood.models.counters.coder import Coder, class_code, level_code
from gatewood.models.counters.postfix import firing
from gatewood.models.counters.pruning import Pruned, best_at
from gatewood.models.counters.settings import MOST_VOTERS, Settings
from gatewood.models.counters.voter import SAMPLE, train_voter
from gatewood.models.encoding.targets import Classes, Quantity, Target
from gatewood.models.errors import InputError
from gatewood.models.examples import Examples
from gatewood.models.forest.compaction import compact
from gatewood.models.forest.diagram import SURE_STEP, diagram_forests
from gatewood.models.forest.golden import Forest
from gatewood.models.forest.pool import EXTREME, deviations
from gatewood.models.forest.selection import Judge, Sizer
from gatewood.models.forest.transposing import transposed
from gatewood.models.levels import quantised, sparsely_quantised
from gatewood.models.progress import log, progress_bar
from gatewood.models.rare import Parts, is_detection, part_rows, repeats, sample
from gatewood.models.threads import parallel_map

MOST_ROWS = 65_536
MOST_SCORES = 2**24
"""Of all rows for all classes together, which bounds the memory that many classes take."""
LEAF_PRICES = np.geomspace(10, SAMPLE, 48).tolist()
"""The errors in a sample that a leaf must mend: the first, unless the budget asks for more."""
VOTER_COUNTS = (1, 3, 5, 7, 9, 11, 15, 19, 25, 31, 39, 49, 63, 81, MOST_VOTERS)
"""Those at which the forest is measured."""
SURE_VOTERS = 15
"""A narrow vote that is right on every training row does worse on new rows than a wide one."""
VOTER_STEP = 1.0
"""The log odds that a vote is taken to stand for."""
QUANTITY_VOTERS = 9
LONE_BIT_PASSES = 4
"""A lone bit can afford more passes, which functions such as the multiplexer need."""
USUAL_LEVELS, LEVEL_ROOM = (4, 64), 1.5
"""The levels' square may pass the budget by this factor, so that 1,000 LUTs have 32."""
MOST_ROUNDING = 0.01
"""If even levels lose more of R squared than this, most may lie in a tail that has few rows."""
LEAST_GAIN = 0.01
"""The share of the training error that more voters must remove."""


class CounterTrainer:
    useful_luts = np.inf

    def __init__(
        self, examples: Examples, sizer: Sizer, seed: int, aim: Aim = NO_AIM, **settings: Any
    ) -> None:
        if examples.pictures.size:
            raise InputError("the counters rule does not distort pictures; leave out --image")
        self._settings, self._encoder = Settings(**settings), examples.encoder
        self._rng = rng = np.random.default_rng(seed)
        rows, parts = np.arange(len(examples.labels)), None
        self._measure = "Training accuracy" if examples.classes else "Training r2"
        if aim.false_alarms or is_detection(examples.labels):
            parts = part_rows(examples, 0, rng, aim)
            rows = parts.final
            self._measure = "Share of alarms found" if aim.false_alarms else "F1 of the rare class"
        self._target: Target
        self._outputs: list[int] = []
        truth = labels = examples.labels
        if examples.classes:
            self._target, self._code = Classes(examples.classes), class_code(len(examples.classes))
            commonest, classes = np.bincount(labels).argmax(), range(len(examples.classes))
            self._guess = self._constant(self._target, *(int(c == commonest) for c in classes))
        else:
            self._guess = self._constant(Quantity(1, float(truth.mean()), float(truth.std())), 0)
            levels = self._settings.levels or _usual_levels(sizer(self._guess)[1])
            self._target, labels = quantised(truth, levels)
            error = np.var((self._target.decode(labels) - truth) / np.ptp(truth))
            if not self._settings.levels and error > MOST_ROUNDING * np.var(truth / np.ptp(truth)):
                self._target, outputs, labels = sparsely_quantised(truth, levels)
                self._outputs = outputs.tolist()
            self._code = level_code(labels.max() + 1, rng)
        most = min(MOST_ROWS, MOST_SCORES // len(self._code))
        kept = sample(rows, truth, most, rng)
        self._judge = Judge(examples, parts or Parts(kept, kept, kept, kept), sizer, aim)
        self._diagrams = [
            self._judge.decided(each, SURE_STEP) for each in diagram_forests(examples)
        ]
        self._codes, self._labels = examples.codes[:, kept], labels[kept]
        self._repeats = (repeats(truth) if examples.classes else _extremity(truth))[kept]
        self._coder = Coder(self._encoder.fields, self._codes, self._labels, rng)
        self._rounds: list[list[list[Pruned]]] = []
        """For each round and each bit, the prunings of one tree."""
        self._counts: list[int] = []

    def fit(self) -> Forest:
        """Add voters until they are right on every row, or the budget is spent."""
        classify, bits = isinstance(self._target, Classes), self._code.shape[1]
        most = self._settings.voters or (MOST_VOTERS if classify else QUANTITY_VOTERS)
        inputs, count = self._coder.planes(self._codes), len(self._labels)
        rows = transposed(inputs)[:count].view(np.uint8)
        desired = np.ascontiguousarray(self._code[self._labels].T)
        passes = LONE_BIT_PASSES if bits == 1 else 1
        train = partial(train_voter, rows, bits=len(inputs), passes=passes, settings=self._settings)
        leads = np.zeros(desired.shape, np.float32)
        with parallel_map(bits) as run, progress_bar("Adapting", unit="tree") as bar:
            for voters in range(1, most + 1):
                weights = self._repeats * np.abs(desired - self._expected_bits(leads)) + 1e-9
                self._rounds.append([])
                trained = run(train, desired, weights, self._rng.spawn(bits))
                for lead, prunings in zip(leads, trained, strict=True):
                    self._rounds[-1].append(prunings)
                    tree = best_at(LEAF_PRICES[0], prunings)
                    lead += (tree if isinstance(tree, bool) else firing(tree, inputs)[:count]) - 0.5
                    bar.update()
                if voters in VOTER_COUNTS or voters == most:
                    self._counts.append(voters)
                    forest = self._forest(voters, LEAF_PRICES[0])
                    settled = voters == 1 or voters >= SURE_VOTERS
                    if (settled and not self._judge.error(forest)) or not self._judge.fits(forest):
                        break
        return self.trim()

    def trim(self) -> Forest:
        """The best on the training rows of the forests that pruning brings within budget."""
        best, chosen = self._judge.decided(self._guess, VOTER_STEP), 0
        least = self._judge.error(best)
        for voters in self._counts:
            forest = self._pruned_to_fit(voters)
            if forest and (error := self._judge.error(forest)) <= (1 - LEAST_GAIN) * least:
                best, chosen, least = forest, voters, error
        log.info(
            "Bits in the answer's word: %d. Trees voting on each: %d. %s: %.4f.",
            *(self._code.shape[1], chosen, self._measure, 1 - least),
        )
        for diagram in self._diagrams:
            if self._judge.error(diagram) < least and self._judge.fits(diagram):
                log.info("The trees miss some rows of the truth table, so it is compiled instead.")
                best = diagram
        return compact(best)

    def _expected_bits(self, leads: NDArray) -> NDArray:
        """Each bit's chance of being 1, going by the lead of the votes for it so far.

        The next voters mostly see the rows on which this is wrong or unsure.
        """
        if len(leads) == 1:
            # One bit has room for many voters, which do better in small steps.
            leads = leads / 2
        odds = np.exp(leads)
        rivals = isinstance(self._target, Classes) and len(leads) > 1
        return odds / (odds.sum(axis=0) if rivals else 1 + odds)

    def _pruned_to_fit(self, voters: int) -> Forest | None:
        if self._judge.fits(forest := self._forest(voters, LEAF_PRICES[0])):
            return forest
        least = bisect_left(
            LEAF_PRICES, True, key=lambda p: self._judge.fits(self._forest(voters, p))
        )
        return self._forest(voters, LEAF_PRICES[least]) if least < len(LEAF_PRICES) else None

    def _forest(self, voters: int, leaf_price: float) -> Forest:
        bits = zip(*self._rounds[:voters], strict=True)
        trees = [[best_at(leaf_price, prunings) for prunings in bit] for bit in bits]
        forest = assemble(
            trees, self._coder, self._code, self._encoder, self._target, self._outputs
        )
        return self._judge.decided(forest, VOTER_STEP)

    def _constant(self, target: Target, *biases: int) -> Forest:
        return Forest(
            encoder=self._encoder, target=target, literals=(), gates=(), votes=(), biases=biases
        )


def _extremity(values: NDArray) -> NDArray:
    """A lone far row holds much of the variance, but counted once it could not pay for a leaf."""
    distances = deviations(values)
    return np.where(distances > EXTREME, distances, 1)


def _usual_levels(budget: int) -> int:
    """A power of two near the budget's square root, which leaves most of it to the trees."""
    return int(np.clip(2 ** int(np.log2(LEVEL_ROOM * max(budget, 1)) / 2), *USUAL_LEVELS))
