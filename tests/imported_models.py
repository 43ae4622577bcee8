"""Small tables, and the other libraries' models of them."""

from functools import partial

import lightgbm
import numpy as np
import pandas as pd
import xgboost

XGBClassifier, XGBRegressor = (
    partial(kind, n_estimators=6, max_depth=4, n_jobs=1, enable_categorical=True)
    for kind in (xgboost.XGBClassifier, xgboost.XGBRegressor)
)
LGBMClassifier, LGBMRegressor = (
    partial(
        kind,
        n_estimators=6,
        num_leaves=12,
        learning_rate=0.4,
        min_data_per_group=5,
        n_jobs=1,
        verbose=-1,
    )
    for kind in (lightgbm.LGBMClassifier, lightgbm.LGBMRegressor)
)
JOBS = ["baker", "cook", "mason", "smith", "tailor", "weaver"]


def table(*, missing=True, jobs=JOBS, rows=600, seed=0):
    """Features and a quantity, which heeds zeros, missing values and any categories."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "air temp": rng.normal(size=rows),
            "load": rng.integers(-3, 4, rows) / 10,
            "code": rng.integers(0, 7, rows).astype(float),
            "serial": 1e7 + rng.integers(0, 100, rows),
        }
    )
    quantity = frame["air temp"] + 2 * (frame["load"] == 0) + 1.5 * frame["code"].isin([0, 3, 5])
    quantity += (frame["serial"] - 1e7) / 40 + rng.normal(size=rows) / 4
    if jobs:
        frame.insert(1, "job", pd.Categorical(rng.choice(jobs, rows)))
        quantity += 1.5 * frame["job"].isin(jobs[1::2])
    for name, effect in zip(frame if missing else (), [2, -1, 1, 2, 0], strict=False):
        blank = rng.random(rows) < 0.1
        frame.loc[blank, name] = np.nan
        quantity += effect * blank
    return frame, quantity.rename("wear")


def bands(quantity, names):
    """Classes of equal size."""
    return pd.Series(np.array(names)[pd.qcut(quantity, len(names), labels=False)], name="grade")
