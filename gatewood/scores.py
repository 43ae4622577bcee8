"""A model's score in words, always beside that of a constant answer."""

from typing import Any

import numpy as np
import pandas as pd

from gatewood.models.data.columns import listed
from gatewood.models.data.table import Table
from gatewood.models.examples import Examples
from gatewood.models.model import Model, Supervised
from gatewood.models.progress import log, warn
from gatewood.spreadsheets import as_text

Score = dict[str, Any]
LEARNED_ROWS = "rows that it learned from"
_BESIDE_ACCURACY = ("constant_accuracy", "balanced_accuracy", "auc")


def measure(score: Score) -> str:
    """The key of the one figure that sums it up."""
    return next(key for key in ("accuracy", "r2", "quantisation_error") if key in score)


def beats_constant(score: Score) -> bool:
    if "recall" not in score:
        return measure(score) == "quantisation_error" or score[measure(score)] > 0
    # A constant answer finds all of one class and none of the others.
    recalls = score["recall"].values()
    return score["accuracy"] > score["constant_accuracy"] or round(sum(recalls), 9) > 1


def in_words(score: Score, rows: str) -> str:
    """`rows` says which they are, such as "held-out rows"."""
    on = f"on {score['rows']:,} {rows}"
    if measure(score) == "quantisation_error":
        return f"Quantisation error {on}: {score['quantisation_error']:.4g}."
    if measure(score) == "r2":
        return f"R squared {on}: {score['r2']:.3f}, where a constant answer has at most 0."
    said = f"Accuracy {on}: {score['accuracy']:.2%}"
    if "recall" not in score:
        return f"{said}."
    recalls = score["recall"]
    return (
        f"{said}, where a constant answer has {score['constant_accuracy']:.2%}.\n"
        f"Balanced accuracy, the mean recall: {score['balanced_accuracy']:.2%}, "
        f"where a constant answer has {1 / len(recalls):.2%}.\n"
        f"Recall: {', '.join(f'{name!r} {share:.1%}' for name, share in recalls.items())}."
    )


def announce_training_score(model: Supervised, table: Table, prepared: Any) -> None:
    if isinstance(prepared, Examples) and not prepared.classes:
        # A slip that training left out would swamp the errors of all the other rows.
        learned = pd.Series(model.truth(table)).between(
            prepared.labels.min(), prepared.labels.max()
        )
        table = table.take(np.flatnonzero(learned))
    score = model.score(table)
    log.info("%s", in_words(score, LEARNED_ROWS))
    warn_of_silent_classes(score, LEARNED_ROWS)


def warn_of_silent_classes(score: Score, rows: str, name: str = "The model") -> None:
    if silent := score.get("never_answered"):
        warn(f"{name} never answers {listed(silent, len(silent))} on the {rows}.")


def as_lines(score: Score) -> str:
    """What `eval` prints."""
    figures = {
        name: f"{name} {value:.4f}" if isinstance(value, float) else f"{name} {value:,}"
        for name, value in score.items()
        if isinstance(value, int | float)
    }
    beside = [figures.pop(name) for name in _BESIDE_ACCURACY if name in figures]
    recalls = [f"recall of {name!r} {share:.4f}" for name, share in score.get("recall", {}).items()]
    lines = [", ".join(figures.values()), ", ".join(beside), *map(as_text, recalls)]
    return "\n".join(filter(None, lines))


def full_score(model: Model, table: Table) -> Score:
    """With `auc`: how often a row of the second class outscores one of the first."""
    score = model.score(table)
    if not isinstance(model, Supervised) or len(score.get("recall", ())) != 2:
        return score
    scores = model.row_scores(table)
    if scores is None or scores.shape[1] != 2:
        return score
    truth = model.truth(table)
    ranks = pd.Series((scores[:, 1] - scores[:, 0])[truth >= 0]).rank()
    second = truth[truth >= 0] == 1
    auc = (ranks[second].mean() - (second.sum() + 1) / 2) / (~second).sum()
    return score | {"auc": float(auc)}
