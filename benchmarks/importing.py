"""Imported models beside their originals: `python benchmarks/importing.py FOLDER [PART...]`.

FOLDER holds NAME.npz, or gets it from OpenML; concrete.npz is left out if it is not there.
The parts are `agreement`, `rtl`, `speed` and `teaching`. It needs the extra `import`.
"""

import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from lightgbm import LGBMClassifier, LGBMRegressor
from public_data import data_file
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import train_test_split
from timing import cpu_seconds
from xgboost import XGBClassifier, XGBRegressor

from gatewood import CoreOptions, import_trees, simulate
from gatewood.cli import main
from gatewood.kinds.aln.fit import planned_luts
from gatewood.models.data.table import as_table

FOLDER = Path(sys.argv[1])
LIBRARIES = {
    "XGBoost": (XGBClassifier, XGBRegressor, {}),
    "LightGBM": (LGBMClassifier, LGBMRegressor, {"verbose": -1}),
    "scikit-learn": (RandomForestClassifier, RandomForestRegressor, {}),
}
SETS = [name for name in ("adult", "letter", "concrete") if data_file(FOLDER, name).exists()]


def rows_of(name):
    data = np.load(data_file(FOLDER, name))
    return [data[key] for key in ("x_train", "y_train", "x_test", "y_test")]


def imports(settings_for):
    """Each library's model of each set, as a forest, with the test rows and its agreement there."""
    for name, (library, (classifier, regressor, quiet)) in product(SETS, LIBRARIES.items()):
        x, y, x_test, _ = rows_of(name)
        kind, score = (regressor, r2_score) if name == "concrete" else (classifier, accuracy_score)
        model = kind(n_jobs=1, random_state=0, **quiet, **settings_for(name, library)).fit(x, y)
        start = cpu_seconds()
        forest = import_trees(model, x, y)
        seconds, kept = cpu_seconds() - start, score(model.predict(x_test), forest.predict(x_test))
        said = f"{name}, {library}: {kept:.6f}, {forest.origin.vote_bits} bits, {seconds:.1f} s"
        yield f"{said}, {planned_luts(forest, CoreOptions()):,} LUT4", forest, x_test


def agreement():
    shallow = {"max_depth": 12}
    for said, *_ in imports(lambda _, library: shallow if library == "scikit-learn" else {}):
        print(said, flush=True)


def rtl():
    def up_to_2000_leaves(name, library):
        if name == "letter" and library == "scikit-learn":
            return {"n_estimators": 4, "max_leaf_nodes": 500}
        if name == "letter":
            return {"n_estimators": 5, "max_depth": 4}
        return {"n_estimators": 62, "max_depth": 5}

    for said, forest, x_test in imports(up_to_2000_leaves):
        simulate(forest, forest.encode(as_table(x_test[:200])), simulator="icarus")
        print(f"{said}; the RTL matches", flush=True)


def speed():
    x, y, *_ = rows_of("adult")
    with TemporaryDirectory() as folder:
        file = f"{folder}/trees.json"
        XGBClassifier(n_estimators=500, max_depth=6, min_child_weight=0).fit(x, y).save_model(file)
        start = cpu_seconds()
        main(["import", file, str(data_file(FOLDER, "adult")), "-o", f"{folder}/trees.model"])
    print(f"500 trees of depth 6: {cpu_seconds() - start:.1f} s")


def tuned(x, y):
    """The depth and the rounds that do best on a fifth of the training rows."""
    x_fit, x_held, y_fit, y_held = train_test_split(x, y, test_size=0.2, random_state=0)
    usual = {"learning_rate": 0.1, "colsample_bytree": 0.7, "n_jobs": 1}
    tried = [
        XGBClassifier(n_estimators=1000, max_depth=depth, early_stopping_rounds=30, **usual).fit(
            x_fit, y_fit, eval_set=[(x_held, y_held)], verbose=False
        )
        for depth in (3, 4, 6, 8)
    ]
    best = min(tried, key=lambda model: model.best_score)
    rounds = best.best_iteration + 1
    return XGBClassifier(n_estimators=rounds, max_depth=best.max_depth, **usual).fit(x, y)


def teaching():
    for name in "adult", "magic":
        x, y, x_test, y_test = rows_of(name)
        model = tuned(x, y)
        exact = import_trees(model, x, y)
        taught = import_trees(model, x, y, luts=planned_luts(exact, CoreOptions()) // 10)
        print(f"{name}: {model.n_estimators} trees of depth {model.max_depth}")
        for called, forest in ("exact", exact), ("taught", taught):
            accuracy = accuracy_score(y_test, forest.predict(x_test))
            print(f"  {called}: {accuracy:.2%}, {planned_luts(forest, CoreOptions()):,} LUT4")


for part in agreement, rtl, speed, teaching:
    if part.__name__ in (sys.argv[2:] or [part.__name__]):
        part()
