"""A model in floating point that labels synthetic rows.

A blend keeps the label of the row that it came from, noise and all, so a forest that learns from
blends comes to answer as the nearest rows do. On noisy tables, boosted trees know better. So may a
model that the user brings.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from gatewood.models.examples import Examples
from gatewood.models.forest.fit import Floats
from gatewood.models.forest.objectives import Objective
from gatewood.models.rare import Parts

MOST_CLASSES = 8
MOST_CELLS = 8_000_000
"""Rows times fields times classes. Past these limits, a teacher takes longer than the forest."""
LEAST_ROWS_OF_CLASSES, LEAST_ROWS_OF_A_QUANTITY = 100, 20
LEAST_SHARE = 0.4
"""A teacher that earns a smaller share of a mix knows no more than the forest."""
FIELD_SHARE = 0.5
"""Each split looks at this share of the fields, which smooths the teacher's answers."""
LEAF_SHARE, LEAF_ROWS = 1 / 200, (2, 20)
"""scikit-learn's leaves of 20 rows are too coarse for a small table."""
MORE_ROUNDS = 1.2
"""More rows bear about as many more rounds."""


@dataclass(frozen=True, kw_only=True)
class Lessons(Examples):
    """Examples that come with a teacher, whose answers are their labels."""

    ask: Callable[[NDArray], NDArray]
    """From one row of codes for each field to its chances by row and class, or its quantities."""


def can_teach(examples: Examples) -> bool:
    if isinstance(examples, Lessons):
        return not examples.is_truth_table
    classes = len(examples.classes)
    cells = examples.codes.size * (classes if classes > 2 else 1)
    least = LEAST_ROWS_OF_CLASSES if classes else LEAST_ROWS_OF_A_QUANTITY
    affordable = classes <= MOST_CLASSES and cells <= MOST_CELLS
    return affordable and len(examples.labels) >= least and not examples.is_truth_table


class Teacher(ABC):
    _objective: Objective
    share = 1.0

    @abstractmethod
    def learn_final_rows(self) -> None: ...

    @abstractmethod
    def weigh(self, rival: Floats) -> None:
        """Set its `share`, given the forest's outputs on the held rows."""

    @abstractmethod
    def _outputs(self, codes: NDArray) -> Floats: ...

    def targets(self, codes: NDArray, labels: NDArray, teachable: NDArray) -> Floats:
        """For blends: the teacher's share, and for the rest the labels that they came with."""
        given = self._objective.targets(labels)
        return given + np.float32(self.share) * teachable * (self._outputs(codes) - given)


def new_teacher(examples: Examples, objective: Objective, parts: Parts, seed: int) -> Teacher:
    if isinstance(examples, Lessons):
        return _Given(examples, objective)
    return _Boosted(examples, objective, parts, seed)


class _Given(Teacher):
    def __init__(self, lessons: Lessons, objective: Objective) -> None:
        self._lessons, self._objective = lessons, objective

    def learn_final_rows(self) -> None:
        """It has finished learning."""

    def weigh(self, rival: Floats) -> None:
        """It is the one to follow."""

    def _outputs(self, codes: NDArray) -> Floats:
        outputs = self._lessons.ask(codes)
        if self._lessons.classes:
            return np.array(outputs.T, np.float32, order="C")
        return self._objective.targets(outputs)


class _Boosted(Teacher):
    def __init__(self, examples: Examples, objective: Objective, parts: Parts, seed: int) -> None:
        """It learns from the training rows, while it gains on those that are held."""
        from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

        self._examples, self._objective = examples, objective
        self._rows, self._classify = examples.codes.T, bool(examples.classes)
        self._labels = examples.labels if self._classify else objective.targets(examples.labels)[0]
        kind = HistGradientBoostingClassifier if self._classify else HistGradientBoostingRegressor
        self._trees = kind(
            max_iter=400,
            max_features=FIELD_SHARE,
            min_samples_leaf=int(np.clip(LEAF_SHARE * len(self._labels), *LEAF_ROWS)),
            l2_regularization=1.0,
            early_stopping=True,
            n_iter_no_change=20,
            random_state=seed,
        )
        self._parts, held = parts, parts.held
        self._fit(parts.training, X_val=self._rows[held], y_val=self._labels[held])

    def learn_final_rows(self) -> None:
        """Start again on the rows of the final forest, for a few more rounds than did best."""
        rounds = max(1, int(np.argmax(self._trees.validation_score_)))
        self._trees.set_params(max_iter=int(MORE_ROUNDS * rounds), early_stopping=False)
        self._fit(self._parts.final)

    def weigh(self, rival: Floats) -> None:
        """Take the share of a mix with the `rival` outputs that does best on the held rows."""
        held = self._parts.held
        towards_own = self._outputs(self._examples.codes[:, held]) - rival
        towards_truth = self._objective.targets(self._examples.labels[held]) - rival
        share = (towards_own * towards_truth).sum() / ((towards_own**2).sum() + 1e-9)
        self.share = float(np.clip(share, 0, 1))

    def _outputs(self, codes: NDArray) -> Floats:
        predict = self._trees.predict_proba if self._classify else self._trees.predict
        return np.array(predict(codes.T).T, np.float32, order="C", ndmin=2)

    def _fit(self, rows: NDArray, **validation: NDArray) -> None:
        # Its sums depend a little on the number of threads.
        with threadpool_limits(1, "openmp"):
            self._trees.fit(self._rows[rows], self._labels[rows], **validation)
