"""Training a signal forest: validation rows settle how, and then it learns from all rows."""

from collections.abc import Callable
from dataclasses import replace
from math import ceil, log2
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from gatewood.models.aim import NO_AIM, Aim
from gatewood.models.chances import fit_chances
from gatewood.models.deciding import Decider
from gatewood.models.encoding.targets import Classes, Quantity
from gatewood.models.errors import InputError
from gatewood.models.progress import log, progress_bar
from gatewood.models.rare import part_rows, repeats, sample
from gatewood.models.recordings.examples import SignalExamples
from gatewood.models.signal.bank import Bank
from gatewood.models.signal.channels import scaled_channels
from gatewood.models.signal.distortion import Distortion, distortions
from gatewood.models.signal.golden import SignalForest
from gatewood.models.signal.prices import Engine
from gatewood.models.signal.readout import rounded
from gatewood.models.signal.search import Rows, Search
from gatewood.models.signal.validation import Validation, is_clearly_better

VALIDATION_SHARE = 0.2
USUAL_ROWS, MOST_ROWS, MOST_COPIES, MOST_SAMPLES = 20_000, 40_000, 8, 48_000_000
"""Fewer rows than usual get distorted copies. Of more rows or samples, some are drawn."""
TRIAL_TREES, FEWEST_TREES, USUAL_TREES, MOST_TREES, TREES_A_CLASS = 32, 64, 256, 512, 16
RIDGE, QUANTITY_RIDGE, RIDGE_FACTOR = 0.04, 0.02, 5
DISTORTION_FAVOUR = 1.4
GROWTH, FEW_TREES = 1 / 12, 4
"""A round adds this share to the trees, or a few."""
SWAPPING_ROUNDS, SCARCITY_RISE = 32, 1.5
QUANTITY_BITS, QUANTITY_MARGIN = 12, 0.1
NO_ROOM = "there is no room for any tree; give more --luts, a larger board, or a lower --rate"


class Trainer:
    def __init__(
        self,
        examples: SignalExamples,
        engine: Engine,
        fits: Callable[[SignalForest], bool],
        seed: int,
        aim: Aim = NO_AIM,
    ) -> None:
        self._examples, self._engine, self._fits = examples, engine, fits
        self._rng, self._classes = np.random.default_rng(seed), len(examples.classes)
        self._parts = part_rows(examples, VALIDATION_SHARE, self._rng, aim)
        self._decider = Decider(examples, self._parts, aim) if self._classes else None
        channels = scaled_channels(examples.windows, examples.source.words, engine.bits)
        self._blank = Bank(examples.source.window, engine.bits, channels)
        labels = examples.labels
        self._middle = 0.0 if self._classes else float(labels.mean())
        self._spread = 1.0 if self._classes else float(labels.std() or 1)
        self._sharpening = 1.0

    def fit(self) -> SignalForest:
        most = min(MOST_TREES, max(USUAL_TREES, TREES_A_CLASS * self._classes))
        # BLAS would add in an order that depends on its threads.
        with threadpool_limits(1), progress_bar("Training", most, unit="tree") as self._bar:
            validation = Validation(self._rows(self._parts.held, Distortion()), self._classes)
            distortion = self._choose_distortion(validation)
            most = self._choose_size(validation, most)
            search = self._search
            if self._classes:
                scores = validation.scores(search, search.votes)
                self._sharpening = fit_chances(scores, validation.labels)[0]
            log.info("Training up to %d trees, with %s.", most, distortion)
            search.learn_from(self._rows(self._parts.final, distortion))
            if not self._grow(search, most):
                self._swap(search, most)
            return self.trim()

    def trim(self) -> SignalForest:
        """The model, less as many of its weakest trees as it now takes to fit."""
        with threadpool_limits(1):
            while True:
                model, step = self._model(self._search)
                if self._fits(model) and self._fits(model := self._decided(model, step)):
                    return model
                self._shed(self._search)

    def _choose_distortion(self, validation: Validation) -> Distortion:
        """A small forest gains little by distortion, so each is kept unless it clearly harms."""
        best: Any = None
        for distortion in distortions(self._examples.windows):
            rows = self._rows(self._parts.training, distortion)
            ridge = RIDGE if self._classes else QUANTITY_RIDGE
            search = Search(self._blank, rows, self._engine.prices, ridge, self._rng)
            self._grow(search, TRIAL_TREES)
            losses = validation.losses(search, search.votes)
            log.debug("Loss %.4f with %s.", losses.mean(), distortion)
            if best is None or is_clearly_better(DISTORTION_FAVOUR * losses, best[0]):
                best, self._search = (losses, distortion), search
        return best[1]

    def _choose_size(self, validation: Validation, most: int) -> int:
        """Doubles the forest, with the best ridge at each size, until that clearly harms."""
        search, size, before = self._search, FEWEST_TREES, None
        while size < most:
            has_room = self._grow(search, size)
            losses = self._choose_ridge(validation)
            log.debug("Loss %.4f with %d trees, ridge %g.", losses.mean(), size, search.ridge)
            if before is not None and is_clearly_better(before, losses):
                log.info("A larger forest did worse on validation rows.")
                return size // 2
            if not has_room:
                break
            size, before = 2 * size, losses
        return most

    def _choose_ridge(self, validation: Validation) -> NDArray:
        search = self._search
        losses = validation.losses(search, search.votes)
        for factor in (1 / RIDGE_FACTOR, RIDGE_FACTOR):
            for _ in range(2):
                votes = search.fitted(factor * search.ridge)
                if not is_clearly_better(tried := validation.losses(search, votes), losses):
                    break
                search.ridge, search.votes, losses = factor * search.ridge, votes, tried
        return losses

    def _grow(self, search: Search, size: int) -> bool:
        """Whether there was room for so many trees."""
        if len(search.trees) > size:
            search.drop(len(search.trees) - size)
        while (count := len(search.trees)) < size:
            search.grow(min(size - count, max(FEW_TREES, int(GROWTH * count))))
            self._bar.update(max(0, len(search.trees) - self._bar.n))
            if len(search.trees) == count:
                break
            if self._trim(search):
                return False
        return True

    def _swap(self, search: Search, most: int) -> None:
        """New trees push old ones out of a full core. Filters cost more if only they lack room."""
        for _ in range(SWAPPING_ROUNDS):
            if len(search.trees) >= most:
                break
            search.grow(max(FEW_TREES, int(GROWTH * len(search.trees) / 2)))
            if self._trim(search) and self._engine.name == "stored":
                model = self._model(search)[0]
                trees, votes = model.trees + model.trees[::8], model.votes + model.votes[::8]
                if self._fits(replace(model, trees=trees, votes=votes)):
                    search.scarcity *= SCARCITY_RISE
        search.votes = search.fitted(search.ridge)

    def _trim(self, search: Search) -> bool:
        """Whether any tree had to go."""
        count = len(search.trees)
        while not self._fits(self._model(search)[0]):
            self._shed(search)
        return len(search.trees) < count

    def _shed(self, search: Search) -> None:
        if len(search.trees) <= 1:
            raise InputError(NO_ROOM)
        search.drop(1 + len(search.trees) // 64)

    def _rows(self, rows: NDArray, distortion: Distortion) -> Rows:
        examples, size = self._examples, self._examples.windows[0].size
        rows = np.repeat(rows, repeats(examples.labels)[rows])
        rows = sample(
            rows, examples.labels, min(MOST_ROWS, max(256, MOST_SAMPLES // size)), self._rng
        )
        room = min(USUAL_ROWS / len(rows) + 0.5, MOST_SAMPLES / size / len(rows), MOST_COPIES)
        copies = max(1, int(room)) if any(distortion) else 1
        windows, offsets = examples.windows[rows], np.array(self._blank.channels).T[0].copy()
        distorted = [distortion.applied(windows, offsets, self._rng) for _ in range(copies - 1)]
        labels = examples.labels[rows]
        labels = labels if self._classes else (labels - self._middle) / self._spread
        windows = np.concatenate([windows, *distorted])
        return Rows.of(self._blank, windows, np.tile(labels, copies), self._classes)

    def _model(self, search: Search) -> tuple[SignalForest, float]:
        """With whole votes; and what a score of one stands for."""
        inverse = search.inverse_curvature()[:-1, :-1]
        votes, step = rounded(search.votes[:-1], search.scales, inverse, self._engine.vote_bits)
        kept = np.flatnonzero(np.ptp(votes, axis=1) if self._classes else votes)
        bank, trees = search.forest([search.trees[index] for index in kept])
        biases, shift = search.votes[-1] / step - search.means.astype(float) @ votes, 0
        if self._classes:
            target: Any = Classes(self._examples.classes)
            biases -= biases[0]
        else:
            labels, unit = self._examples.labels, step * self._spread
            low = labels.min() - QUANTITY_MARGIN * np.ptp(labels)
            reach = (1 + 2 * QUANTITY_MARGIN) * np.ptp(labels) / unit
            shift = max(0, ceil(log2(1 + reach)) - QUANTITY_BITS)
            target = Quantity(QUANTITY_BITS, float(low), float(unit * 2**shift))
            biases += (self._middle - low) / unit + 2**shift // 2
        model = SignalForest(
            source=self._examples.source,
            bank=bank,
            trees=trees,
            votes=tuple(map(tuple, votes[kept].tolist())),
            biases=tuple(biases.round().astype(int).tolist()),
            target=target,
            shift=shift,
            engine=self._engine.name,
        )
        return model, step

    def _decided(self, model: SignalForest, step: float) -> SignalForest:
        if not self._decider:
            return model
        windows = self._examples.windows
        step *= self._sharpening
        return self._decider.decide(model, lambda rows: model.scores(windows[rows]), step)
