"""What a classifier would do at each other decision point, and at each lead for `--unsure`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewood.models.decision import leads, margins
from gatewood.models.scoring import Scoring

MOST_POINTS = 400
UNSURE_SHARES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)


def detection(
    model: Scoring, totals: NDArray, truth: NDArray, positive: int | None = None
) -> dict[str, Any] | None:
    """The ROC and precision-recall curves of one class against the rest, if the rows have both.

    That class is `positive`, or the model's own, or the rarer of two. The rows are labelled.
    """
    is_pair = totals.shape[1] == 2
    positive = model.decision.positive if positive is None else positive
    if positive is None and is_pair:
        positive = int(truth.mean() <= 0.5)
    wanted = truth == positive
    if positive is None or wanted.all() or not wanted.any():
        return None
    margin = margins(totals.T.astype(np.int64), positive)
    # An alarm is a margin above the cut, and the chip's own cut is 0.
    cuts = np.union1d(margin, [0, margin.min() - 1])[::-1]
    hits, false = (
        len(part) - np.searchsorted(np.sort(part), cuts, "right")
        for part in (margin[wanted], margin[~wanted])
    )
    recall, false_alarms = hits / hits[-1], false / false[-1]
    precision = np.where(hits + false, hits / np.maximum(1, hits + false), 1)
    columns = {"false_alarms": false_alarms, "recall": recall, "precision": precision}
    if is_pair:
        columns = {"threshold": cuts if positive else -cuts} | columns

    def point(index: int) -> dict[str, Any]:
        return {name: column[index].item() for name, column in columns.items()}

    own = int(np.argmax(cuts == 0))
    # Even steps along the ROC curve, which the root crowds towards few false alarms.
    travelled = recall + false_alarms**0.5
    shown = np.searchsorted(travelled, np.linspace(0, 2, MOST_POINTS))
    shown = np.union1d(shown, [own]) if len(cuts) > MOST_POINTS else np.arange(len(cuts))
    return {
        "positive": model.target.decode(np.array([positive])).tolist()[0],
        "auc": float(np.trapezoid(recall, false_alarms)),
        "average_precision": float(np.diff(recall) @ precision[1:]),
        "asked_false_alarms": model.decision.false_alarms
        if positive == model.decision.positive
        else None,
        "chip": point(own),
        "curve": [point(index) for index in shown],
    }


def doubts(model: Scoring, totals: NDArray, truth: NDArray) -> list[dict[str, Any]]:
    """For the model's own lead and some others: the share unsure, and the accuracy of the rest."""
    lead, right = np.abs(leads(totals)), totals.argmax(axis=1) == truth
    tried = np.quantile(lead, UNSURE_SHARES, method="lower") + 1
    return [
        {
            "lead": least,
            "unsure": float(np.mean(lead < least)),
            "accuracy": float(right[lead >= least].mean()) if lead.max() >= least else None,
            "chip": least == model.decision.unsure,
        }
        for least in np.union1d(tried, [0, model.decision.unsure]).tolist()
    ]
