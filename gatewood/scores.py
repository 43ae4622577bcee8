"""A model's score in words, always beside that of a constant answer."""

from bisect import bisect
from typing import Any

import numpy as np
import pandas as pd

from gatewood.curves import detection, doubts
from gatewood.models.aim import class_indices
from gatewood.models.data.columns import listed
from gatewood.models.data.table import Table
from gatewood.models.encoding.targets import Classes
from gatewood.models.examples import Examples
from gatewood.models.model import Model, Supervised
from gatewood.models.progress import log, warn
from gatewood.models.scoring import Scoring
from gatewood.spreadsheets import as_text

Score = dict[str, Any]
LEARNED_ROWS = "rows that it learned from"
LISTED_FALSE_ALARMS = (0, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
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


def as_lines(score: Score, with_leads: bool = False) -> str:
    """What `eval` prints."""
    figures = {
        name: f"{name} {value:.4f}" if isinstance(value, float) else f"{name} {value:,}"
        for name, value in score.items()
        if isinstance(value, int | float)
    }
    beside = [figures.pop(name) for name in _BESIDE_ACCURACY if name in figures]
    recalls = [f"recall of {name!r} {share:.4f}" for name, share in score.get("recall", {}).items()]
    lines = [", ".join(figures.values()), ", ".join(beside), *map(as_text, recalls)]
    if "detection" in score:
        lines += _curve_lines(score["detection"])
    if leads := [row for row in score.get("leads", ()) if with_leads or row["chip"] * row["lead"]]:
        lines += _columns(leads)
    return "\n".join(filter(None, lines))


def _curve_lines(found: Score) -> list[str]:
    """The chip's own point, and the best within each of some rates of false alarms."""
    curve, chip = found["curve"], found["chip"]
    rates = [point["false_alarms"] for point in curve]
    shown = {curve.index(chip), *(bisect(rates, rate) - 1 for rate in LISTED_FALSE_ALARMS)}
    figures = f"auc {found['auc']:.4f}, average_precision {found['average_precision']:.4f}"
    return [
        as_text(f"curves of {found['positive']!r}: {figures}"),
        *_columns([curve[index] | {"chip": curve[index] == chip} for index in sorted(shown)]),
    ]


def _columns(rows: list[Score]) -> list[str]:
    def cell(value: float | None) -> str:
        return f"{value:.4f}" if isinstance(value, float) else "-" if value is None else str(value)

    names = [name for name in rows[0] if name != "chip"]
    return ["".join(f"{name:>14}" for name in names)] + [
        "".join(f"{cell(row[name]):>14}" for name in names) + "  <- the chip" * row["chip"]
        for row in rows
    ]


def full_score(model: Model, table: Table, positive: Any = None) -> Score:
    """With the curves, and for two classes `auc`: how often a row outscores one of the other."""
    score = model.score(table) | curves_of(model, table, positive)
    if "detection" in score and isinstance(model, Scoring) and model.answer.classes == 2:
        return score | {"auc": score["detection"]["auc"]}
    return score


def curves_of(model: Model, table: Table, positive: Any = None) -> Score:
    """`detection` and `leads`, as far as the model and the rows have them."""
    if not isinstance(model, Scoring) or (totals := model.row_scores(table)) is None:
        return {}
    assert isinstance(model.target, Classes)
    if positive is not None:
        (positive,) = class_indices([positive], model.target.names, "--positive")
    truth = model.truth(table)
    labelled = totals[truth >= 0], truth[truth >= 0]
    found = detection(model, *labelled, positive)
    return ({"detection": found} if found else {}) | {"leads": doubts(model, *labelled)}
