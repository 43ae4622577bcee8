"""Imported forests against the libraries themselves, on values at each of their thresholds."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xgboost
from imported_models import (
    LGBMClassifier,
    LGBMRegressor,
    XGBClassifier,
    XGBRegressor,
    bands,
    table,
)
from sklearn import ensemble, tree
from sklearn.metrics import r2_score

from gatewood import import_trees

TINY = float(np.float32(1e-35))
NUMBERS = {"jobs": None}
COMPLETE = {"jobs": None, "missing": False}
SMALL = {"n_estimators": 5, "max_depth": 5, "random_state": 0}
BINNED = {"max_iter": 5, "max_leaf_nodes": 12, "learning_rate": 0.4}


def thresholds_of(model):
    """Pairs of a column's index and a threshold, from each library's own account."""
    if hasattr(model, "get_booster"):
        saved = json.loads(model.get_booster().save_raw("json"))["learner"]["gradient_booster"]
        for each in saved.get("gbtree", saved)["model"]["trees"]:
            nodes = zip(*(each[key] for key in ("split_indices", "split_conditions")), strict=True)
            yield from (n for n, left in zip(nodes, each["left_children"], strict=True) if left > 0)
    elif hasattr(model, "booster_"):
        nodes = model.booster_.trees_to_dataframe().query("decision_type == '<='")
        columns = nodes["split_feature"].map(model.booster_.feature_name().index)
        yield from zip(columns, nodes["threshold"], strict=True)
    elif hasattr(model, "_predictors"):
        # These are all that it could choose, in its own order of columns.
        everything = np.concatenate(model._bin_mapper.bin_thresholds_)
        used = np.concatenate([t.nodes["num_threshold"] for s in model._predictors for t in s])
        yield from ((c, t) for c in range(model.n_features_in_) for t in {*used} & {*everything})
    else:
        for each in np.ravel(getattr(model, "estimators_", [model])):
            nodes = zip(each.tree_.feature, each.tree_.threshold, strict=True)
            yield from (node for node in nodes if node[0] >= 0)


def around(threshold):
    """Its neighbours as a double and as a float32, and where rounding to a float32 turns."""
    single = np.float32(threshold)
    singles = [float(np.nextafter(single, np.float32(end))) for end in (-np.inf, np.inf)]
    points = [threshold, float(single), *singles, *((each + float(single)) / 2 for each in singles)]
    return [*points, *np.nextafter(points, np.inf), *np.nextafter(points, -np.inf)]


def edge_rows(model, frame):
    odd = [0, -1, -0.5, 0.5, 2.5, 7, 99, -1e30, 1e30, *around(TINY), *around(-TINY)]
    odd += [np.nan] * (not isinstance(model, ensemble._gb.BaseGradientBoosting))
    cells = [(c, value) for c in range(frame.shape[1]) for value in odd]
    cells += [(c, v) for c, t in set(thresholds_of(model)) if abs(t) < 1e30 for v in around(t)]
    columns, values = np.tile(np.array(cells).T, 12)
    rows = frame.sample(len(values), replace=True, random_state=0).reset_index(drop=True)
    for index, name in enumerate(frame):
        if frame[name].dtype != "category":
            rows.loc[columns == index, name] = values[columns == index]
    return rows


def worst_error(forest, model, rows):
    return np.abs(forest.predict(rows) - model.predict(rows)).max()


REGRESSORS = {
    "xgboost": (XGBRegressor(), {}),
    "xgboost with no missing values": (XGBRegressor(base_score=-40), COMPLETE),
    "xgboost with one-hot splits": (XGBRegressor(max_cat_to_onehot=9), {}),
    "xgboost with numbered categories": (XGBRegressor(feature_types=[*"qqcq"]), NUMBERS),
    "xgboost with 0 for missing": (XGBRegressor(missing=0), COMPLETE),
    "xgboost with dropout": (XGBRegressor(booster="dart", rate_drop=0.5), {}),
    "xgboost, pruned": (
        XGBRegressor(tree_method="exact", enable_categorical=False, gamma=20),
        NUMBERS,
    ),
    "xgboost's random forest": (xgboost.XGBRFRegressor(**SMALL, n_jobs=1), NUMBERS),
    "lightgbm": (LGBMRegressor(), {}),
    "lightgbm with no missing values": (LGBMRegressor(objective="huber"), COMPLETE),
    "lightgbm with zero as missing": (LGBMRegressor(zero_as_missing=True), {}),
    "lightgbm with numbered categories": (LGBMRegressor(), NUMBERS),
    "lightgbm's random forest": (
        LGBMRegressor(boosting_type="rf", subsample=0.6, subsample_freq=1),
        {},
    ),
    "tree": (tree.DecisionTreeRegressor(max_depth=7, random_state=0), NUMBERS),
    "random forest": (ensemble.RandomForestRegressor(**SMALL), NUMBERS),
    "extra trees": (ensemble.ExtraTreesRegressor(**SMALL), COMPLETE),
    "boosting": (ensemble.GradientBoostingRegressor(**SMALL), COMPLETE),
    "histogram boosting": (ensemble.HistGradientBoostingRegressor(**BINNED), {}),
    "histogram boosting with numbered categories": (
        ensemble.HistGradientBoostingRegressor(**BINNED, categorical_features=[2]),
        NUMBERS,
    ),
}


@pytest.mark.filterwarnings("ignore:.*categorical_feature")
@pytest.mark.parametrize("name", REGRESSORS)
def test_every_split_is_the_librarys_own(name):
    model, kind = REGRESSORS[name]
    frame, quantity = table(**kind)
    numbered = {"categorical_feature": [2]} if name.startswith("lightgbm with numb") else {}
    model.fit(frame, quantity, **numbered)
    forest = import_trees(model, frame, agreement=1 - 1e-10)
    assert worst_error(forest, model, edge_rows(model, frame)) < 1e-4


@pytest.mark.parametrize("name", ["xgboost", "lightgbm", "random forest", "histogram boosting"])
@pytest.mark.parametrize("toward", [-np.inf, np.inf])
def test_those_rows_show_a_threshold_that_is_out_by_one_bit_of_a_double(name, toward):
    model, (frame, quantity) = REGRESSORS[name][0], table(**NUMBERS)
    forest = import_trees(model.fit(frame, quantity), frame)
    fields = [
        replace(field, thresholds=tuple(np.nextafter(field.thresholds, toward)))
        for field in forest.encoder.fields
    ]
    wrong = replace(forest, encoder=replace(forest.encoder, fields=fields))
    assert worst_error(wrong, model, edge_rows(model, frame)) > 0.1


CLASSIFIERS = {
    "xgboost": (XGBClassifier(), {}),
    "xgboost with a base score": (XGBClassifier(base_score=0.2), {}),
    "lightgbm": (LGBMClassifier(), {}),
    "tree": (tree.DecisionTreeClassifier(max_depth=6, random_state=0), NUMBERS),
    "random forest": (ensemble.RandomForestClassifier(**SMALL), NUMBERS),
    "random forest with ties": (ensemble.RandomForestClassifier(4, random_state=0), NUMBERS),
    "extra trees": (ensemble.ExtraTreesClassifier(**SMALL), NUMBERS),
    "boosting": (ensemble.GradientBoostingClassifier(**SMALL), COMPLETE),
    "histogram boosting": (ensemble.HistGradientBoostingClassifier(**BINNED), {}),
}


@pytest.mark.parametrize("names", [["worn", "new"], ["c", "a", "d", "b"]], ids=len)
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_classifier_keeps_its_classes(name, names):
    model, kind = CLASSIFIERS[name]
    (frame, quantity), new = table(**kind), table(**kind, rows=2000, seed=1)[0]
    model.fit(frame, bands(quantity, range(len(names)) if "xgboost" in name else names))
    forest = import_trees(model, frame)
    assert forest.origin.agreement == 1
    assert (forest.predict(frame) == model.predict(frame)).all()
    assert np.mean(forest.predict(new) == model.predict(new)) >= 0.995


@pytest.mark.parametrize(
    ("model", "classes"),
    [
        (XGBClassifier(objective="binary:hinge"), 2),
        (XGBClassifier(objective="binary:logitraw"), 2),
        (XGBClassifier(objective="multi:softmax", num_class=2), 2),
        (XGBClassifier(num_parallel_tree=2, subsample=0.7), 3),
        (LGBMClassifier(objective="multiclassova"), 3),
        (LGBMClassifier(objective="cross_entropy"), 2),
        (LGBMClassifier(boosting_type="rf", subsample=0.6, subsample_freq=1), 3),
    ],
)
def test_other_objectives_keep_their_classes(model, classes):
    frame, quantity = table()
    model.fit(frame, bands(quantity, range(classes)))
    assert (import_trees(model, frame).predict(frame) == model.predict(frame)).all()


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_the_rounds_after_the_best_are_left_out(library):
    (frame, quantity), held = table(), table(seed=1)
    options = {"n_estimators": 60, "learning_rate": 1, "early_stopping_rounds": 5}
    if library == "xgboost":
        model = XGBRegressor(**options).fit(frame, quantity, eval_set=[held], verbose=False)
        assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
    else:
        model = LGBMRegressor(**options).fit(frame, quantity, eval_X=held[0], eval_y=held[1])
        assert model.best_iteration_ < 55
    assert r2_score(model.predict(held[0]), import_trees(model, frame).predict(held[0])) > 0.9999


def test_the_votes_have_the_fewest_bits_that_keep_the_answers():
    frame, quantity = table(**NUMBERS)
    labels = bands(quantity, [0, 1])
    pure = import_trees(
        ensemble.RandomForestClassifier(5, random_state=0).fit(frame, labels), frame
    )
    assert (pure.origin.vote_bits, len(pure.votes)) == (1, 5)
    model = XGBClassifier(n_estimators=20).fit(frame, labels)
    coarse, fine = (import_trees(model, frame, agreement=share) for share in (0.98, None))
    assert 0.98 <= coarse.origin.agreement < fine.origin.agreement
    assert coarse.origin.vote_bits < fine.origin.vote_bits
    assert len(coarse.gates) < len(fine.gates)


def test_a_few_sure_rows_do_not_pass_for_all():
    (frame, quantity), new = table(), table(rows=2000, seed=1)[0]
    model = XGBClassifier(n_estimators=20).fit(frame, bands(quantity, [0, 1]))
    forest = import_trees(model, frame.loc[[quantity.idxmin(), quantity.idxmax()]])
    assert np.mean(forest.predict(new) == model.predict(new)) >= 0.995


def test_like_trees_share_their_comparisons_and_gates():
    frame, quantity = table(**NUMBERS)
    model = ensemble.RandomForestRegressor(1, max_depth=5, random_state=0).fit(frame, quantity)
    one = import_trees(model, frame)
    model.estimators_ *= 5
    five = import_trees(model.set_params(n_estimators=5), frame)
    assert (five.literals, five.gates) == (one.literals, one.gates)


@pytest.mark.parametrize("model", [XGBRegressor(gamma=1e9), LGBMRegressor(min_child_samples=999)])
def test_a_model_with_no_split_is_a_constant(model):
    frame, quantity = table()
    forest = import_trees(model.fit(frame, quantity), frame)
    assert worst_error(forest, model, frame) < 1e-3


def test_raw_words_are_compared_as_their_values_would_be():
    frame, quantity = table(**COMPLETE)
    frame, steps = frame.round(2), {"air temp": 0.01, "load": 0.1, "code": 1, "serial": 1}
    model = XGBRegressor().fit(frame, quantity)
    words = {name: f"int32*{step}" for name, step in steps.items()}
    forest = import_trees(model, frame, inputs=words, agreement=1 - 1e-10)
    rng = np.random.default_rng(0)
    rows = pd.concat([frame] * 10)
    rows += rng.integers(-9, 10, rows.shape) * [*steps.values()]
    assert forest.input_bits == 4 * 32
    assert worst_error(forest, model, rows.round(2)) < 1e-4
