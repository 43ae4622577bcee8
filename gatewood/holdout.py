"""The user's data parted for `deploy` and `sweep`, which score on rows that training never sees."""

from pathlib import Path
from typing import Any, NamedTuple

from gatewood.kinds import Kind
from gatewood.models.data.read import read_test_part
from gatewood.models.data.table import Table
from gatewood.models.model import Model
from gatewood.models.progress import log
from gatewood.scores import LEARNED_ROWS, Score, warn_of_silent_classes


class Holdout(NamedTuple):
    training: Table
    test: Table
    method: str
    prepared: Any
    """The training rows, as the kind's `fit` takes them."""
    rows: str
    """What to call the test rows."""

    def warn_of_silent_classes(self, model: Model, score: Score, name: str = "The model") -> None:
        """A class may be too rare to have a test row, so the training rows speak for it."""
        warn_of_silent_classes(score, self.rows, name)
        if "recall" in score and self.test is not self.training:
            silent = model.score(self.training)["never_answered"]
            untested = [each for each in silent if str(each) not in score["recall"]]
            warn_of_silent_classes({"never_answered": untested}, LEARNED_ROWS, name)


def read_holdout(data: str | Path, kind: Kind, settings: Any) -> Holdout:
    table, test = kind.read(data, settings), read_test_part(data, kind.name)
    if test is None:
        table, test, method = kind.training.split(table, settings)
        test = table if test.frame.equals(table.frame) else test
    else:
        method = "the data's own test part"
    prepared = kind.training.prepare(table, settings)
    if hasattr(prepared, "check"):
        # Test rows that cannot be read should fail now, not after training.
        prepared.check(test)
    log.info("Held out: %s.", method)
    rows = LEARNED_ROWS if test is table else kind.test_rows
    return Holdout(table, test, method, prepared, rows)
