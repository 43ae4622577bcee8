"""`gatewood import` and `import_trees`: files, data as people have it, teachers and refusals."""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from imported_models import (
    LGBMClassifier,
    LGBMRegressor,
    XGBClassifier,
    XGBRegressor,
    bands,
    table,
)
from pages import read_page
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingRegressor, IsolationForest, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from gatewood import CoreOptions, import_trees, load_model, read_table, simulate, write_report
from gatewood.kinds.aln.fit import planned_luts
from gatewood.models.errors import GatewoodWarning, InputError

GRADES = np.array(["fair", "good", "worn"])


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def trained():
    """Features, their grades, and a model of each library that knows these only by number."""
    frame, quantity = table()
    numbers = bands(quantity, range(3))
    models = {"xgboost": XGBClassifier(), "lightgbm": LGBMClassifier()}
    return frame, GRADES[numbers], {name: each.fit(frame, numbers) for name, each in models.items()}


def save(trained, name):
    """Writes `rows.csv` and a model's file, and gives that model."""
    frame, grades, models = trained
    frame.assign(grade=grades).to_csv("rows.csv", index=False)
    model = models["lightgbm" if name.endswith(".txt") else "xgboost"]
    getattr(model, "booster_", model).save_model(name)
    return model


@pytest.mark.parametrize("name", ["m.json", "m.ubj", "m.txt"])
def test_a_file_gives_the_librarys_answers_under_the_datas_names(run, trained, name):
    model, new = save(trained, name), table(seed=1)[0]
    said = run(f"import {name} rows.csv -o m.model").err
    assert "on 600 rows: 100.00%" in said
    new.iloc[:, ::-1].to_csv("new.csv", index=False)
    answers = run("predict m.model new.csv").out.split()
    assert np.mean(answers == GRADES[model.predict(new)]) >= 0.995
    accuracy = json.loads(run("eval m.model rows.csv --json").out)["accuracy"]
    assert accuracy == np.mean(GRADES[model.predict(trained[0])] == trained[1])


def test_a_file_from_windows_is_read(trained):
    model, file = save(trained, "m.txt"), Path("m.txt")
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    answers = import_trees(file, "rows.csv").predict(trained[0])
    assert (answers == GRADES[model.predict(trained[0])]).all()


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_core_matches(classes):
    frame, quantity = table()
    kind = LGBMClassifier if classes else LGBMRegressor
    model = kind(n_estimators=2, num_leaves=8, zero_as_missing=True)
    model.fit(frame, bands(quantity, range(classes)) if classes else quantity)
    forest = import_trees(model, frame)
    frame.to_csv("rows.csv", index=False)
    words = forest.encode(read_table("rows.csv"))[:100]
    assert simulate(forest, words, simulator="icarus")["words"]["rows"] == 100


def test_the_report_words_the_models_own_thresholds():
    frame = pd.DataFrame({"volts": [0.1, 0.2, 0.3, 0.4] * 20})
    model = XGBClassifier(n_estimators=1).fit(frame, frame["volts"] > 0.25)
    write_report(import_trees(model, frame), "r.html")
    page = read_page(Path("r.html"))
    assert "volts ≥ 0.3" in page.one(".rule").text
    assert "imported XGBoost model" in page.text


def test_chances_are_the_originals(trained):
    frame, _, models = trained
    forest = import_trees(models["xgboost"], frame)
    scores = forest.scores(forest.encoder.codes(frame)).T
    odds = np.exp(forest.decision.step * scores + forest.decision.offsets)
    chances = odds / odds.sum(axis=1, keepdims=True)
    assert np.abs(chances - models["xgboost"].predict_proba(frame)).max() < 0.02


def test_classes_numbered_in_another_order_are_found(trained):
    frame, grades, models = trained
    names = pd.Series(grades).map({"fair": "low", "good": "medium", "worn": "high"})
    with pytest.warns(GatewoodWarning, match="'low', 'medium', 'high'"):
        forest = import_trees(models["xgboost"], frame, names)
    assert forest.target.names == ("low", "medium", "high")


def test_columns_without_names_go_by_position():
    frame, quantity = table(jobs=None)
    model = LGBMRegressor().fit(frame.to_numpy(), quantity)
    data = pd.concat([quantity, frame.assign(row=range(len(frame)))], axis=1)
    with pytest.raises(InputError, match="takes 4 columns, by position, but the data has 6"):
        import_trees(model, data)
    forest = import_trees(model, data, target="wear", ignore="row")
    assert r2_score(model.booster_.predict(frame.to_numpy()), forest.predict(frame)) > 0.9999


def test_a_column_of_names_is_not_taken_for_a_quantity():
    frame, quantity = table()
    model = XGBRegressor().fit(frame, quantity)
    data = frame.assign(wear=quantity, part=[f"part {row}" for row in frame.index])
    assert import_trees(model, data).encoder.target == "wear"
    assert import_trees(model, data.drop(columns="wear")).encoder.target is None


@pytest.mark.parametrize("kind", [XGBRegressor, LGBMRegressor])
@pytest.mark.parametrize("jobs", [["Bäcker", "Köchin", "Müller", "Weber"], [30, 10, 2, 1]])
def test_categories_keep_their_names_through_a_csv(kind, jobs):
    frame, quantity = table(jobs=jobs)
    model = kind().fit(frame, quantity)
    frame.to_csv("rows.csv", index=False)
    answers = import_trees(model, "rows.csv").predict(read_table("rows.csv"))
    assert r2_score(model.predict(frame), answers) > 0.9999


def test_an_ordered_category_is_compared_by_its_place():
    frame, quantity = table()
    frame["job"] = frame["job"].cat.reorder_categories(frame["job"].dropna().unique(), ordered=True)
    model = LGBMRegressor().fit(frame, quantity)
    assert r2_score(model.predict(frame), import_trees(model, frame).predict(frame)) > 0.9999


def test_a_budget_makes_the_model_the_teacher_and_the_baseline(run, trained):
    model, (frame, grades, _) = save(trained, "m.json"), trained
    # Labels that say nothing show that the forest learns from the model alone.
    frame.assign(grade=np.resize(GRADES, len(grades))).to_csv("noise.csv", index=False)
    run("import m.json noise.csv -o m.model --luts 150 --no-confirm")
    forest, new = load_model("m.model"), table(seed=1)[0]
    assert planned_luts(forest, CoreOptions()) <= 150
    assert np.mean(forest.predict(new) == GRADES[model.predict(new)]) > 0.7
    run("report m.model --data rows.csv -o r.html")
    accuracy = np.mean(GRADES[model.predict(frame)] == grades)
    assert f"Its teacher the XGBoost model {accuracy:.1%}" in read_page(Path("r.html")).text


def test_trees_that_fit_the_budget_are_kept(trained):
    forest = import_trees(trained[2]["xgboost"], trained[0], luts=20_000)
    assert forest.origin.vote_bits and forest.origin.agreement == 1


@pytest.mark.parametrize("last", [LogisticRegression(), RidgeClassifier(), LinearRegression()])
def test_any_estimator_teaches_between_the_rows(last):
    frame, quantity = table(missing=False)
    columns = make_column_transformer((OneHotEncoder(), ["job"]), remainder=StandardScaler())
    is_quantity, new = isinstance(last, LinearRegression), table(missing=False, seed=1)[0]
    y = quantity if is_quantity else bands(quantity, ["new", "worn"])
    model = make_pipeline(columns, last).fit(frame, y)
    with pytest.raises(InputError, match="with --luts or --board, it teaches"):
        import_trees(model, frame)
    forest = import_trees(model, frame[:150], luts=150, confirm=False)
    wanted, answers = model.predict(new), forest.predict(new)
    assert (r2_score(wanted, answers) if is_quantity else np.mean(wanted == answers)) > 0.9


def test_a_class_that_the_teacher_never_answers_is_still_a_class():
    frame, quantity = table(jobs=None, rows=200)
    grades = bands(quantity, GRADES)
    model = make_pipeline(DecisionTreeClassifier(max_depth=1)).fit(frame, grades)
    forest = import_trees(model, frame, grades, luts=40, confirm=False)
    assert forest.target.names == tuple(GRADES)
    assert forest.origin.agreement > 0.95


def test_an_outlier_detector_teaches_two_classes():
    frame = table(jobs=None, missing=False, rows=200)[0]
    model = IsolationForest(n_estimators=5, random_state=0).fit(frame)
    assert import_trees(model, frame, luts=40, confirm=False).target.names == (-1, 1)


class Trap:
    def __reduce__(self):
        return open, ("sprung", "w")


def replaced(old, new):
    return lambda content: content.replace(old, new, 1)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("m.json", lambda content: content[:-200], "is damaged"),
        ("m.ubj", lambda content: content[: len(content) // 2], "is damaged"),
        ("m.txt", lambda content: content[: len(content) // 3], "is damaged"),
        ("m.txt", lambda content: content[:-900], "is damaged"),
        ("m.txt", replaced(b"left_child=", b"left_child=0 "), "is damaged"),
        ("m.json", replaced(b'"left_children":[1,', b'"left_children":[0,'), "is damaged"),
        ("m.json", replaced(b'"split_indices":[', b'"split_indices":[77'), "is damaged"),
        ("m.json", lambda _: b"", "is not a model from XGBoost's save_model"),
        ("m.json", lambda _: b'[{"nodeid": 0}]', "is not a model from XGBoost's save_model"),
        ("m.json", lambda _: pickle.dumps(Trap()), "is a pickle"),
    ],
)
def test_a_bad_file_is_refused(run, trained, name, change, message):
    save(trained, name)
    Path(name).write_bytes(change(Path(name).read_bytes()))
    assert message in run(f"import {name} rows.csv -o m.model", 1).err
    assert {path.name for path in Path().iterdir()} == {name, "rows.csv"}


def test_a_missing_library_is_named(run, trained, monkeypatch):
    save(trained, "m.txt")
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    assert "pip install 'gatewood[import]'" in run("import m.txt rows.csv -o m.model", 1).err


@pytest.mark.parametrize(
    ("model", "targets", "message"),
    [
        (XGBRegressor(objective="survival:cox"), 1, "'survival:cox' is not supported"),
        (XGBRegressor(objective="count:poisson"), 1, "'count:poisson' gives no plain sum"),
        (XGBRegressor(booster="gblinear", max_depth=None, enable_categorical=False), 1, "linear"),
        (XGBRegressor(), 2, "several targets"),
        (LGBMRegressor(objective="tweedie"), 1, "'tweedie' gives no plain sum"),
        (LGBMRegressor(reg_sqrt=True), 1, "'regression sqrt' gives no plain sum"),
        (LGBMRegressor(linear_tree=True), 1, "linear function in each leaf"),
        (RandomForestRegressor(2), 2, "several targets"),
        (GradientBoostingRegressor(n_estimators=2, init=LinearRegression()), 1, "not the sum"),
    ],
)
def test_what_is_no_sum_of_trees_is_refused(model, targets, message):
    frame, quantity = table(missing=False, jobs=None)
    model.fit(frame, np.squeeze(np.tile(quantity.abs(), (targets, 1)).T))
    with pytest.raises(InputError, match=message):
        import_trees(model, frame)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda rows: rows.drop(columns="load"), {}, "lacks the column 'load'"),
        (lambda rows: rows.assign(job=1), {}, "none of the model's categories"),
        (lambda rows: rows.assign(code=rows["job"]), {}, "knows 'code' only as numbers"),
        (lambda rows: rows.assign(grade="good"), {}, "the model's classes are 0, 1, 2"),
        (lambda rows: rows[:0], {}, "no rows"),
        (pd.DataFrame, {"target": "load"}, "the model reads 'load'"),
        (pd.DataFrame, {"inputs": "int16"}, "takes 'job' as categories"),
        (pd.DataFrame, {"agreement": 99.5}, "give a share"),
        (pd.DataFrame, {"agreement": 0.9, "luts": 100}, "give only one"),
        (pd.DataFrame, {"confirm": False}, "only for --luts"),
    ],
)
def test_data_and_options_that_do_not_suit_are_refused(trained, change, options, message):
    with pytest.raises(InputError, match=message):
        import_trees(trained[2]["xgboost"], change(trained[0]), **options)


@pytest.mark.parametrize("model", [RandomForestRegressor(), XGBClassifier(), LGBMClassifier()])
def test_a_model_must_be_fitted(trained, model):
    with pytest.raises(InputError, match="call its `fit` first"):
        import_trees(model, trained[0])
