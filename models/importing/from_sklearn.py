"""scikit-learn's trees, and any other estimator as a teacher."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import ensemble
from sklearn.base import OutlierMixin
from sklearn.tree import BaseDecisionTree

from gatewood.models.data.columns import match_labels
from gatewood.models.encoding.coding import plain
from gatewood.models.errors import InputError
from gatewood.models.importing.original import SEVERAL_TARGETS, InexactError, Original, as_matrix
from gatewood.models.importing.trees import (
    Branch,
    Floats,
    Split,
    Tree,
    above,
    bits_set,
    rounding_above,
)


class Estimator(Original):
    """Anything that has `predict`. It gives a quantity unless it has classes or clusters."""

    takes_text = True

    def __init__(self, estimator: Any) -> None:
        self._estimator, self.name = estimator, type(estimator).__name__
        self.columns = tuple(getattr(estimator, "feature_names_in_", ())) or None
        self.column_count = getattr(estimator, "n_features_in_", None)
        classes = getattr(estimator, "classes_", np.unique(getattr(estimator, "labels_", [])))
        if isinstance(estimator, OutlierMixin):
            classes = -1, 1
        if len(classes) == 1:
            raise InputError(f"this {self.name} has one class, so there is nothing to decide")
        if any(map(np.ndim, classes)):
            raise InputError(SEVERAL_TARGETS)
        self.classes = tuple(map(plain, classes))

    def categories(self, given: pd.DataFrame) -> dict[int, list]:
        return {}

    def trees(self, features: pd.DataFrame) -> list[Tree]:
        raise InexactError(f"this {self.name} is not a tree, a random forest or gradient boosting")

    def scores(self, features: pd.DataFrame) -> Floats:
        return self.answers(features)[:, None]

    def answers(self, features: pd.DataFrame) -> NDArray:
        answers = self._ask("predict", features)
        if answers.shape[1] > 1:
            raise InputError(SEVERAL_TARGETS)
        if self.classes:
            return match_labels(pd.Series(answers[:, 0]), self.classes)
        if answers.dtype.kind not in "biuf":
            raise InputError(f"this {self.name} answers with labels, but has no `classes_`")
        return answers[:, 0].astype(float)

    def chances(self, features: pd.DataFrame) -> Floats:
        """Where it answers other than its likeliest class, as by a tuned threshold, that counts."""
        answers = self.answers(features)
        sure = (answers[:, None] == np.arange(len(self.classes))).astype(float)
        if not hasattr(self._estimator, "predict_proba"):
            return sure
        chances = self._ask("predict_proba", features)
        return np.where((chances.argmax(axis=1) == answers)[:, None], chances, sure)

    def _ask(self, method: str, features: pd.DataFrame) -> NDArray:
        rows = features.set_axis(self.columns, axis=1) if self.columns else features.to_numpy()
        try:
            return np.asarray(getattr(self._estimator, method)(rows)).reshape(len(features), -1)
        except (ValueError, TypeError) as error:
            reason = str(error).partition("\n")[0]
            raise InputError(f"the {self.name} cannot answer these rows: {reason}") from error


class Averaged(Estimator):
    """One tree, or the mean of many."""

    takes_text = False

    def trees(self, features: pd.DataFrame) -> list[Tree]:
        grown = [each.tree_ for each in getattr(self._estimator, "estimators_", [self._estimator])]
        return [
            _tree(
                tree, self._scored(tree.value[:, 0]) / len(grown), 0, tree.missing_go_to_left == 0
            )
            for tree in grown
        ]

    def scores(self, features: pd.DataFrame) -> Floats:
        return self._scored(self._ask("predict_proba" if self.classes else "predict", features))

    def _scored(self, outputs: Floats) -> Floats:
        if self.classes and isinstance(self._estimator, BaseDecisionTree):
            # With no other tree to outvote, one bit does for a leaf.
            outputs = np.eye(len(self.classes))[outputs.argmax(axis=1)]
        return np.diff(outputs) if len(self.classes) == 2 else outputs


class Boosted(Estimator):
    takes_text = False

    def trees(self, features: pd.DataFrame) -> list[Tree]:
        """These refuse a missing value, so here it counts as its column's median."""
        medians, rate = np.median(as_matrix(features), axis=0), self._estimator.learning_rate
        return [
            _tree(
                tree, rate * tree.value[:, 0], score, medians[tree.feature.clip(0)] > tree.threshold
            )
            for stage in self._estimator.estimators_
            for score, tree in enumerate(each.tree_ for each in stage)
        ]

    def scores(self, features: pd.DataFrame) -> Floats:
        return self._ask("decision_function" if self.classes else "predict", features)


class Binned(Boosted):
    """Histogram boosting has no public form. A value stays a double, and categories come first."""

    def categories(self, given: pd.DataFrame) -> dict[int, list]:
        if (is_category := self._estimator.is_categorical_) is None:
            return {}
        known = self._estimator._preprocessor.named_transformers_["encoder"].categories_
        names = [list(map(plain, pd.Series(each).dropna())) for each in known]
        return dict(zip(np.flatnonzero(is_category).tolist(), names, strict=True))

    def trees(self, features: pd.DataFrame) -> list[Tree]:
        if (loss := self._estimator.loss) in ("poisson", "gamma"):
            raise InexactError(f"the loss {loss!r} gives no plain sum of trees")
        columns = np.argsort(features.dtypes != "category", kind="stable").tolist()
        return [
            _binned_tree(tree.nodes, tree.raw_left_cat_bitsets, score, columns)
            for stage in self._estimator._predictors
            for score, tree in enumerate(stage)
        ]


def _tree(grown: Any, values: Floats, score: int, missing_goes_right: NDArray) -> Tree:
    """A value is rounded to a float32, and goes left if that is at most the threshold, a double."""
    splits = grown.feature, rounding_above(grown.threshold), missing_goes_right
    parts = (part.tolist() for part in (grown.children_left, grown.children_right, *splits))
    branches = {
        node: Branch(Split.at(*split), left, right)
        for node, (left, right, *split) in enumerate(zip(*parts, strict=True))
        if left != -1
    }
    return Tree(branches, values, score)


def _binned_tree(nodes: NDArray, sets: NDArray, score: int, columns: list[int]) -> Tree:
    branches = {}
    for index in np.flatnonzero(nodes["is_leaf"] == 0).tolist():
        node = nodes[index]
        column, left, right = columns[node["feature_idx"]], int(node["left"]), int(node["right"])
        missing_goes_left = bool(node["missing_go_to_left"])
        if node["is_categorical"]:
            ranges = ((code, code + 1) for code in bits_set(sets[node["bitset_idx"]]))
            branches[index] = Branch(Split.among(column, ranges, missing_goes_left), right, left)
        else:
            split = Split.at(column, float(above(node["num_threshold"])), not missing_goes_left)
            branches[index] = Branch(split, left, right)
    return Tree(branches, nodes["value"][:, None], score)


def from_estimator(estimator: Any) -> Estimator:
    match estimator:
        case (
            BaseDecisionTree()
            | ensemble.RandomForestClassifier()
            | ensemble.RandomForestRegressor()
            | ensemble.ExtraTreesClassifier()
            | ensemble.ExtraTreesRegressor()
        ):
            return Averaged(estimator)
        case ensemble.GradientBoostingClassifier() | ensemble.GradientBoostingRegressor():
            return Boosted(estimator)
        case ensemble.HistGradientBoostingClassifier() | ensemble.HistGradientBoostingRegressor():
            return Binned(estimator)
    return Estimator(estimator)
