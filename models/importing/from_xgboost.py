"""XGBoost's models. A value is rounded to a float32, and goes left if below the threshold."""

import json
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from gatewood.models.errors import InputError
from gatewood.models.importing.original import (
    SEVERAL_TARGETS,
    InexactError,
    Original,
    as_matrix,
    unsupported,
)
from gatewood.models.importing.trees import Branch, Floats, Split, Tree, rounding_above, rounding_to
from gatewood.models.progress import log

DECISION_POINTS = {
    "binary:logistic": 0,
    "binary:hinge": 0,
    # XGBClassifier takes this score for a chance.
    "binary:logitraw": 0.5,
    "multi:softmax": 0,
    "multi:softprob": 0,
}
SUMS = (
    "reg:squarederror",
    "reg:squaredlogerror",
    "reg:pseudohubererror",
    "reg:absoluteerror",
    "reg:quantileerror",
)
CURVES = ("reg:logistic", "reg:gamma", "reg:tweedie", "count:poisson")
"""These give a function of the trees' sum."""
LARGEST = float(np.finfo(np.float32).max)


class XGBoost(Original):
    name = "XGBoost"

    def __init__(self, booster: Any, missing: float | None = None) -> None:
        """The number `missing` is missing too, as NaN is."""
        self._missing = np.nan if missing is None else float(missing)
        learner = json.loads(booster.save_raw("json"))["learner"]
        sizes, self._objective = learner["learner_model_param"], learner["objective"]["name"]
        if self._objective not in (*DECISION_POINTS, *SUMS, *CURVES):
            raise unsupported(self.name, self._objective)
        if int(sizes.get("num_target", 1)) > 1:
            raise InputError(SEVERAL_TARGETS)
        scores = max(1, int(sizes["num_class"]))
        self.classes = tuple(range(max(2, scores))) if self._objective in DECISION_POINTS else ()
        self.columns = tuple(learner.get("feature_names", ())) or None
        self.column_count: int = int(sizes["num_feature"])

        boosting = learner["gradient_booster"]
        model = boosting.get("gbtree", boosting)["model"]
        self._categories = model.get("cats", {}).get("enc", [])
        self._booster, self._rounds, trees = booster, 0, model.get("trees", [])
        if trees and (best := booster.attr("best_iteration")) is not None:
            self._rounds = int(best) + 1
            trees = trees[: len(trees) * self._rounds // booster.num_boosted_rounds()]
            log.info("Taking the %s rounds up to the model's best iteration.", self._rounds)
        weights = boosting.get("weight_drop") or [1] * len(trees)
        self._are_plain = boosting["name"] != "gblinear" and all(
            int(tree["tree_param"]["size_leaf_vector"]) <= 1 for tree in trees
        )
        parts = zip(
            trees if self._are_plain else [], weights, model.get("tree_info", []), strict=False
        )
        self._trees = [self._tree(*part) for part in parts]
        if not all(0 <= tree.first_score < scores for tree in self._trees):
            raise ValueError("a tree is of no class")

    def categories(self, given: pd.DataFrame) -> dict[int, list]:
        return {
            index: _names(saved, given.iloc[:, index]) if "offsets" in saved else saved["values"]
            for index, saved in enumerate(self._categories)
            if saved["values"]
        }

    def trees(self, features: pd.DataFrame) -> list[Tree]:
        if self._objective in CURVES:
            raise InexactError(f"the objective {self._objective!r} gives no plain sum of trees")
        if not self._are_plain:
            raise InexactError("the model is linear, or has a score for every class in each leaf")
        return self._trees

    def scores(self, features: pd.DataFrame) -> Floats:
        from xgboost import DMatrix

        # It refuses infinities, which go the way of the largest numbers.
        rows = DMatrix(as_matrix(features).clip(-LARGEST, LARGEST), missing=self._missing)
        scores = self._booster.predict(
            rows,
            output_margin=bool(self.classes),
            iteration_range=(0, self._rounds),
            validate_features=False,
        )
        point = DECISION_POINTS.get(self._objective, 0)
        return scores.astype(float).reshape(len(features), -1) - point

    def _tree(self, saved: dict[str, Any], weight: float, score: int) -> Tree:
        conditions = np.array(saved["split_conditions"], np.float32)
        columns, leasts = saved["split_indices"], rounding_to(conditions).tolist()
        sets = {
            node: np.array(saved["categories"][start : start + size], np.float32)
            for node, start, size in zip(
                *(saved[f"categories_{part}"] for part in ("nodes", "segments", "sizes")),
                strict=True,
            )
        }
        branches, missing = {}, np.array([self._missing], np.float32)
        for node, left in enumerate(saved["left_children"]):
            if left != -1:
                missing_goes_right = not saved["default_left"][node]
                if node in sets:
                    ends = (rounding_to(sets[node] + end).tolist() for end in (0, 1))
                    split = Split.among(columns[node], zip(*ends, strict=True), missing_goes_right)
                else:
                    split = Split.at(columns[node], leasts[node], missing_goes_right)
                if np.isfinite(self._missing):
                    split = split.with_missing(*rounding_to(missing), *rounding_above(missing))
                branches[node] = Branch(split, left, saved["right_children"][node])
        return Tree.from_root(branches, weight * conditions.astype(float), score, self.column_count)


def _names(saved: dict[str, list[int]], given: pd.Series) -> list[str]:
    text, offsets = bytes(byte % 256 for byte in saved["values"]), saved["offsets"]
    if text.isascii():
        return [text[start:end].decode() for start, end in pairwise(offsets)]
    # XGBoost 3.2 counts characters where it needs bytes, and so saves too few.
    names = sorted(map(str, given.dropna().unique()))
    if len(names) != len(offsets) - 1 or not "".join(names).encode().startswith(text):
        raise InputError(
            f"XGBoost cuts short the names of categories that are not ASCII, as in {given.name!r}; "
            "give data that has each of them, and no others"
        )
    return names
