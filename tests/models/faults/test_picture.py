"""A sliding forest's fault simulation against models with the faults in them."""

import numpy as np
import pytest
from drawings import coloured, drawings
from random_pictures import random_forest, random_pictures

from gatewood import PictureClassifier
from gatewood.models.encoding.words import to_bits
from gatewood.models.faults.checks import directed_checks


@pytest.mark.parametrize("shape", [{}, {"colour": True, "block": 2, "tones": True}], ids=str)
def test_a_fault_shows_just_where_the_faulty_model_is_wrong(shape):
    model = random_forest(1, window=2, trees=8, classes=3, literals=range(1, 5), **shape)
    faults, pictures = model.faults(np.random.default_rng(0)), random_pictures(model, 100)
    shown = np.zeros((len(pictures), faults.count // 8 + 1), np.uint8)
    faults.simulate(pictures, np.arange(faults.count), shown)
    answers = model.evaluate(pictures)
    wrong = np.hstack([faults.faulty(i).evaluate(pictures) != answers for i in range(faults.count)])
    assert 0.2 < wrong.any(axis=0).mean() < 1
    np.testing.assert_array_equal(to_bits(shown, faults.count), wrong)


def test_directed_pictures_catch_far_more_than_as_many_random_ones():
    model = random_forest(1, colour=True, tones=True, trees=12)
    checks = directed_checks(model)
    directed = checks.coverage(checks.directed).caught
    assert directed > 1.5 * checks.coverage(random_pictures(model, len(checks.directed))).caught


def test_directed_pictures_wear_down_a_trained_model_s_lead():
    pictures, labels = drawings(90, 12, 16)
    pictures = coloured(pictures).repeat(4, axis=1).repeat(4, axis=2)
    model = PictureClassifier(luts=500, confirm=False).fit(pictures, labels).model_
    checks = directed_checks(model)
    directed = checks.coverage(checks.directed)
    assert directed.caught > 0.2 * directed.faults
    assert directed.caught > 5 * checks.coverage(pictures.reshape(len(pictures), -1)).caught
