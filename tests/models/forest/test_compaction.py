"""Compaction keeps every answer, whatever the literals and the fields."""

from dataclasses import replace

import numpy as np
import pytest
from random_models import random_forest

from gatewood.models.encoding import words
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


@pytest.mark.parametrize(
    ("literals", "width"),
    [
        ((HasBit(1, 31), AtLeast(1, 3 << 29)), 3),
        ((HasBit(1, 26), AtLeast(1, 2**31 + 2**4)), 28),
        ((HasBit(1, 31), OneOf(1, (5, 2**32 - 1))), 32),
    ],
)
def test_a_field_of_32_bits_narrows_and_each_literal_holds_as_before(literals, width):
    forest = random_forest(0, classes=2, fields=2)
    forest = replace(
        forest,
        encoder=replace(forest.encoder, fields=(NUMBER, NumericField("x1", 32, 0.0, 1.0, 0))),
        literals=(HasBit(0, 0), *literals),
        gates=(Gate(0b10010110, (0, 1, 2)),),
        votes=(Vote(3, 1, 1),),
        biases=(0, 0),
    )
    edges = [5, 3 << 29, 2**31 + 2**4, 2**32 - 1]
    wide = [*edges, *(edge - 1 for edge in edges), *np.random.default_rng(0).integers(0, 2**32, 50)]
    rows = np.array([(index % 32, code) for index, code in enumerate(wide)])
    compacted = compact(forest)
    assert list(compacted.encoder.widths) == [5, width]
    codes = words.to_fields(words.from_fields(rows >> [0, 32 - width], [5, width]), [5, width])
    for before, after in zip(forest.literals, compacted.literals, strict=True):
        held = after.holds(codes[:, after.field])
        assert np.array_equal(held, before.holds(rows[:, before.field]))
        assert 0 < held.sum() < len(held)
