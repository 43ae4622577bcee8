"""Random models that take a sensor's words."""

from dataclasses import replace

import numpy as np
from random_models import random_forest
from random_signals import random_signal_model

from gatewood.boards.board import load_board
from gatewood.boards.sensor import load_sensor
from gatewood.models.encoding.fields import RawField
from gatewood.models.encoding.targets import Classes
from gatewood.models.forest.literals import AtLeast
from gatewood.rtl.core import CoreOptions

NAMES = Classes(("at rest", "café\x1b[2J", "rest"))


def raw_forest(names=("z", "x"), bits=16, signed=True):
    """Its thresholds lie within 12 bits."""
    forest, rng = random_forest(3, classes=3, trees=6, fields=len(names)), np.random.default_rng(0)
    cuts = rng.integers(1, 4096, len(forest.literals)) + signed * (2 ** (bits - 1) - 2048)
    literals = tuple(AtLeast(index % len(names), int(cut)) for index, cut in enumerate(cuts))
    fields = tuple(RawField(name, bits, signed, 1.0) for name in names)
    encoder = replace(forest.encoder, fields=fields, columns=names)
    return replace(forest, encoder=encoder, literals=literals, target=NAMES)


def signal_model(words=("int13",) * 3, hop=8, **source):
    model = random_signal_model(1, words, window=16, filters=4, trees=6)
    return replace(model, source=replace(model.source, hop=hop, **source), target=NAMES)


def options_for(sensor="adxl345", board="icebreaker", **options):
    sensor = load_sensor(sensor) if isinstance(sensor, str) else sensor
    return CoreOptions(board=load_board(board), sensor=sensor, **options)
