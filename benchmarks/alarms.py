"""Rare alarms beside boosted trees: `python benchmarks/alarms.py DIR [NAME]`.

The set, by default magic, is fetched to DIR. Its training rows are thinned to 2% positives.
"""

import sys
from pathlib import Path

import numpy as np
from public_data import data_file
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

from gatewood import ALNClassifier

SHARE, RATE, LUTS, SEEDS = 0.02, 0.01, 300, 5

data = np.load(data_file(Path(sys.argv[1]), "".join(sys.argv[2:]) or "magic"))
x, y, x_test, y_test = (data[name] for name in ("x_train", "y_train", "x_test", "y_test"))


def measure(seed):
    rng, others = np.random.default_rng(seed), np.flatnonzero(y == 0)
    alarms = rng.choice(np.flatnonzero(y), round(len(others) * SHARE / (1 - SHARE)), replace=False)
    rows = rng.permutation(np.r_[others, alarms])
    models = [
        HistGradientBoostingClassifier(random_state=seed),
        ALNClassifier(LUTS, random_state=seed),
        ALNClassifier(LUTS, random_state=seed, false_alarms=RATE),
    ]
    scores = [model.fit(x[rows], y[rows]).decision_function(x_test) for model in models]
    answers = models[-1].predict(x_test)
    areas = [roc_auc_score(y_test, each) for each in scores]
    figures = [*areas, answers[y_test == 0].mean(), answers[y_test == 1].mean()]
    show(seed, figures)
    return figures


def show(label, figures):
    print(f"| {label} | {' | '.join(f'{figure:.4f}' for figure in figures)} |", flush=True)


print("| Seed | AUC of boosted trees | Of the forest | With --false-alarms | Its rate | Recall |")
show("Mean", np.mean([measure(seed) for seed in range(SEEDS)], axis=0))
