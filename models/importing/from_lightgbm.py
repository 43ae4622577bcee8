"""LightGBM's models. A value stays a double, and goes left if it is at most the threshold."""

import re
from math import nextafter
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from gatewood.models.data.columns import match_labels
from gatewood.models.encoding.coding import plain
from gatewood.models.errors import InputError
from gatewood.models.importing.original import InexactError, Original, as_matrix, unsupported
from gatewood.models.importing.trees import Branch, Floats, Split, Tree, above, bits_set

CLASSES = ("binary", "multiclass", "multiclassova")
SUMS = ("regression", "regression_l1", "huber", "fair", "quantile", "mape")
CURVES = ("poisson", "gamma", "tweedie", "cross_entropy", "cross_entropy_lambda")
"""These give a function of the trees' sum, as does any with `reg_sqrt`."""
TINY = float(np.float32(1e-35))
ZEROS = -TINY, nextafter(TINY, 1)
"""It reads every value in this range as 0."""
IS_SET, MISSING_GOES_LEFT, ZERO_IS_MISSING, NAN_IS_MISSING = 1, 2, 4, 8
"""The bits of a node's `decision_type`. With neither of the last two, NaN counts as 0."""


class LightGBM(Original):
    name = "LightGBM"

    def __init__(self, booster: Any, classes: Any = None) -> None:
        # This text, like its predictions, stops at the best iteration.
        self._booster, (text, rest) = booster, booster.model_to_string().split("\nend of trees\n")
        header, *trees = (
            dict(line.partition("=")[::2] for line in part.split("\n"))
            for part in text.split("\nTree=")
        )
        self._objective = header.get("objective", "custom")
        objective = self._objective.split()[0]
        if objective not in (*CLASSES, *SUMS, *CURVES):
            raise unsupported(self.name, objective)
        scores = int(header["num_tree_per_iteration"])
        if classes is None:
            classes = range(max(2, scores)) if objective in CLASSES else ()
        self.classes = tuple(map(plain, classes))
        names = tuple(header["feature_names"].split(" "))
        self.columns = None if names[0] == "Column_0" else names
        self.column_count: int = len(names)
        declared = re.search(r"^\[categorical_feature: ([\d,]+)]", rest, re.M)
        self._declared = set(map(int, declared[1].split(","))) if declared else set()
        self._weight = scores / len(trees) if "average_output" in header else 1
        self._is_linear = any(tree.get("is_linear") == "1" for tree in trees)
        self._trees = [self._tree(tree, index % scores) for index, tree in enumerate(trees)]

    def categories(self, given: pd.DataFrame) -> dict[int, list]:
        """It saves the categories that pandas had, in order, but not which columns had them."""
        if not (saved := self._booster.pandas_categorical):
            return {}
        columns = [column for _, column in given.items()]
        worded = {index for index, column in enumerate(columns) if not is_numeric_dtype(column)}
        if len(places := self._declared | worded) != len(saved):
            places = worded | {
                index
                for index, column in enumerate(columns)
                if any((match_labels(column.dropna(), names) >= 0).all() for names in saved)
            }
        if len(places) != len(saved):
            raise InputError(
                f"the model has the categories of {len(saved)} columns, and neither it nor the "
                "data shows which; train it with just those as its categorical_feature"
            )
        return dict(zip(sorted(places), saved, strict=True))

    def trees(self, features: pd.DataFrame) -> list[Tree]:
        if not self.classes and self._objective not in SUMS:
            raise InexactError(f"the objective {self._objective!r} gives no plain sum of trees")
        if self._is_linear:
            raise InexactError("the model has a linear function in each leaf")
        return self._trees

    def scores(self, features: pd.DataFrame) -> Floats:
        is_raw = bool(self.classes)
        scores = self._booster.predict(as_matrix(features), raw_score=is_raw)
        return scores.reshape(len(features), -1) * (self._weight if is_raw else 1)

    def _tree(self, saved: dict[str, str], score: int) -> Tree:
        """Its leaves are numbered -1, -2 and so on, and here follow the branches."""

        def numbers(key: str, kind: type = int) -> Any:
            return np.array(saved.get(key, "").split(), kind)

        columns, thresholds = numbers("split_feature").tolist(), numbers("threshold", float)
        starts, words = numbers("cat_boundaries"), numbers("cat_threshold")
        lefts, rights = (
            np.where(children < 0, len(columns) + ~children, children).tolist()
            for children in (numbers("left_child"), numbers("right_child"))
        )
        leasts = above(thresholds)
        leasts = np.where(abs(leasts) <= TINY, np.where(thresholds < 0, *ZEROS), leasts).tolist()
        branches = {}
        for node, decision in enumerate(numbers("decision_type").tolist()):
            column, least, children = columns[node], leasts[node], (lefts[node], rights[node])
            if decision & IS_SET:
                # Members go left. It drops a value's fraction, so category 0 starts just above -1.
                start, end = starts[int(thresholds[node]) :][:2]
                ranges = (
                    (code or nextafter(-1, 0), code + 1) for code in bits_set(words[start:end])
                )
                split, children = Split.among(column, ranges, False), children[::-1]
            elif decision & (ZERO_IS_MISSING | NAN_IS_MISSING):
                split = Split.at(column, least, not decision & MISSING_GOES_LEFT)
                split = split.with_missing(*ZEROS) if decision & ZERO_IS_MISSING else split
            else:
                split = Split.at(column, least, least <= 0)
            branches[node] = Branch(split, *children)
        values = np.r_[np.zeros(len(columns)), numbers("leaf_value", float)] * self._weight
        return Tree.from_root(branches, values, score, self.column_count)
