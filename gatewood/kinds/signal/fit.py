"""From the user's recordings to what the trainer takes."""

import numpy as np

from gatewood.kinds.signal import Settings
from gatewood.kinds.signal.sizing import fit as fit
from gatewood.kinds.signal.sizing import shrink as shrink
from gatewood.models.data.columns import listed
from gatewood.models.data.table import Table
from gatewood.models.errors import InputError
from gatewood.models.examples import HELD_OUT_SHARE
from gatewood.models.progress import log, warn
from gatewood.models.recordings.cutting import Windows
from gatewood.models.recordings.examples import SignalExamples
from gatewood.models.recordings.settling import Wishes, training_windows


def split(table: Table, settings: Settings) -> tuple[Table, Table, str]:
    windows = _windows(table, settings)
    examples = SignalExamples.of(windows)
    split = examples.split(HELD_OUT_SHARE, np.random.default_rng(settings.seed), blocks=1)
    if not len(split.held):
        raise InputError(
            "the recordings are too short to spare a window for a test; record more, or give a "
            "shorter --window"
        )
    if examples.groups is not None and not split.by_group:
        problem = "no person or group can be held out, since each has the only takes of some class"
        if settings.group or table.groups is not None:
            raise InputError(f"{problem}; record each class in several groups, or give no groups")
        if examples.groups.any():
            warn(f"The score says little of other people: {problem}.")
    return windows.take(split.training), windows.take(split.held), split.method


def prepare(table: Table, settings: Settings) -> SignalExamples:
    examples = SignalExamples.of(_windows(table, settings))
    source, labels = examples.source, examples.labels
    settings.rate = settings.rate or source.rate
    span = f"a quantity of {labels.min():g} to {labels.max():g}"
    log.info(
        "Taking %s windows of %s samples%s, with a hop of %s, as %s.",
        f"{len(labels):,}",
        f"{source.window:,}",
        f" at {source.rate:,g} Hz" if source.rate else "",
        f"{source.hop:,}",
        f"{len(examples.classes)} classes: {listed(examples.classes)}"
        if examples.classes
        else span,
    )
    words = ",".join(map("{}={}".format, source.channels, source.words))
    steps = any(word.step != 1 for word in source.words)
    log.info("The core takes %s%s.", words, ", where a word times its step is the value" * steps)
    return examples


def _windows(table: Table, settings: Settings) -> Windows:
    return training_windows(
        table,
        Wishes(
            window=settings.window,
            hop=settings.hop,
            rate=settings.rate,
            target=settings.target,
            task=settings.task,
            roles=settings.roles,
        ),
    )
