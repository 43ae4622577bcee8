"""The steps that are the same for every kind that learns a table's target."""

from typing import Any

import numpy as np
import pandas as pd

from gatewood.kinds.settings import Question
from gatewood.models.data.columns import split_target
from gatewood.models.data.table import Table
from gatewood.models.encoding.answers import is_classes
from gatewood.models.encoding.matching import quantities
from gatewood.models.errors import InputError
from gatewood.models.examples import HELD_OUT_SHARE, Examples, held_out_rows, read_examples


def split(table: Table, settings: Question) -> tuple[Table, Table, str]:
    return hold_out(table, _target(table, settings), settings.seed, settings.task, settings.roles)


def prepare(table: Table, settings: Question) -> Examples:
    image = getattr(settings, "image", None)
    return read_examples(table, _target(table, settings), settings.task, image, settings.roles)


def _target(table: Table, settings: Question) -> str:
    if table.picture_shape and not (settings.target or table.target):
        raise InputError(
            "the pictures have no labels; put each class in a subfolder of its own, or store them "
            "in a memory with `deploy --kind hopfield` or `train hopfield`"
        )
    return settings.target or table.target or table.frame.columns[-1]


def hold_out(
    table: Table, target: str | None, seed: int, task: str | None, roles: Any
) -> tuple[Table, Table, str]:
    labels = np.zeros(len(table), int)
    if target:
        answers = split_target(table, target)[1]
        labels = pd.factorize(answers)[0] if is_classes(answers, task) else quantities(answers)
    held = held_out_rows(labels, HELD_OUT_SHARE, np.random.default_rng(seed))
    if not held.any():
        raise InputError("there are no rows to spare for a test; check --target")
    return table.take(np.flatnonzero(~held)), table.take(np.flatnonzero(held)), "at random"
