"""Training and prediction beside XGBoost: `python benchmarks/forest_speed.py mnist.npz`.

It needs `pip install xgboost`, whose settings here are those of the fit that TreeLUT starts from.
"""

import sys
import timeit

import numpy as np
from xgboost import XGBClassifier

from gatewood import ALNClassifier

data = np.load(sys.argv[1])
x, y, x_test, y_test = (data[name] for name in ("x_train", "y_train", "x_test", "y_test"))


def race(name, estimator, rows, test_rows):
    fitting = timeit.timeit(lambda: estimator.fit(rows, y), number=1)
    predicting = min(timeit.repeat(lambda: estimator.predict(test_rows), number=1, repeat=7))
    accuracy = 100 * estimator.score(test_rows, y_test)
    print(f"{name}: {accuracy:.2f}%, fit {fitting:.1f} s, predict {1e3 * predicting:.1f} ms")


# numba compiles once for each installation, which is no part of a fit.
ALNClassifier(50, confirm=False).fit(x[:200], y[:200])
race("Gatewood", ALNClassifier(1000), x, x_test)
race("XGBoost", XGBClassifier(n_estimators=30, max_depth=5, learning_rate=0.8), x >> 4, x_test >> 4)
