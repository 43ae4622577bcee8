"""Compaction keeps every answer, whatever the literals and the fields."""

from dataclasses import replace

import numpy as np
import pytest
from random_models import random_forest

from gatewood.models.encoding.fields import CategoryField, NumericField
from gatewood.models.forest.compaction import compact
from gatewood.models.forest.golden import Gate, Vote
from gatewood.models.forest.literals import AtLeast, HasBit, OneOf

NUMBER, CATEGORY = NumericField("x0", 5, 0.0, 1.0, 0), CategoryField("x0", 5, tuple(range(31)), 31)


@pytest.mark.parametrize(
    ("field", "literals", "width"),
    [
        (NUMBER, (HasBit(0, 2), AtLeast(0, 24)), 3),
        (NUMBER, (HasBit(0, 4), AtLeast(0, 6)), 4),
        (NUMBER, (HasBit(0, 3), OneOf(0, (4, 9))), 5),
        (NUMBER, (AtLeast(0, 0), AtLeast(0, 16)), 5),
        (CATEGORY, (HasBit(0, 2), AtLeast(0, 24)), 5),
    ],
)
def test_literals_follow_their_field_as_it_narrows(field, literals, width):
    forest = random_forest(0, classes=2, fields=1)
    forest = replace(
        forest,
        encoder=replace(forest.encoder, fields=(field,)),
        literals=literals,
        gates=(Gate(0b0110, (0, 1)),),
        votes=(Vote(2, 1, 1),),
        biases=(0, 0),
    )
    compacted, codes = compact(forest), np.arange(32, dtype=np.uint16)[None]
    assert compacted.input_bits == width
    assert np.array_equal(compacted.answer_codes(codes >> 5 - width), forest.answer_codes(codes))
