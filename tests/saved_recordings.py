"""Recordings that tests save and cut."""

import numpy as np
import pandas as pd

from gatewood.models.data.read import read_table
from gatewood.models.recordings.examples import SignalExamples
from gatewood.models.recordings.settling import Wishes, training_windows
from gatewood.models.roles import Roles


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(-2000, 2000, shape).astype(np.int16)


def log_of(count, seed=0, **columns):
    """Three channels of noise, and then these columns."""
    return pd.DataFrame(noise(count, 3, seed=seed), columns=["ax", "ay", "az"]).assign(**columns)


def saved(path, frame, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    frame.to_csv(path, index=False, **options)
    return path


def signals(path, part="test"):
    return read_table(path, part, "signal")


def windows_of(path, ignore=(), use=(), group=None, inputs=None, **wishes):
    table = read_table(path, "train", "signal", ignore)
    return training_windows(table, Wishes(roles=Roles(ignore, use, group, inputs), **wishes))


def examples_of(path, **wishes):
    return SignalExamples.of(windows_of(path, **wishes))


def names_of(examples):
    return [examples.classes[label] for label in examples.labels]
