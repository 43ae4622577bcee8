from itertools import product

import numpy as np
import pytest
from random_pictures import random_forest, random_pictures

from gatewood.models.modelfile import fingerprint, load_model, save_model

SHAPES = [
    {},
    {"edges": False, "classes": 2},
    {"colour": True, "tones": True},
    {"colour": True, "block": 2, "height": 17, "width": 21},
    {"block": 4, "height": 30, "width": 40},
    {"trees": 0},
]


def scores_by_hand(model, picture):
    planes, block = model.planes, model.planes.block
    pixels = picture.reshape(planes.height, planes.width, -1).astype(int)

    def cell(y, x):
        square = pixels[y * block : (y + 1) * block, x * block : (x + 1) * block]
        return square.sum(axis=(0, 1)) // block**2

    def grey(y, x):
        return cell(y, x) @ [1, 2, 1] // 4 if planes.colour else cell(y, x)[0]

    def tone(y, x):
        return planes.tones[grey(y, x)] if planes.tones else grey(y, x)

    channels = {
        "grey": grey,
        "across": lambda y, x: tone(y, x) - tone(y, x - 1),
        "down": lambda y, x: tone(y, x) - tone(y - 1, x),
        "red": lambda y, x: cell(y, x)[0] - cell(y, x)[1],
        "blue": lambda y, x: cell(y, x)[2] - cell(y, x)[1],
    }

    def holds(literal, y, x):
        channel, threshold = planes.planes[literal.plane]
        return (channels[channel](y - literal.up, x - literal.left) >= threshold) == literal.value

    scores = np.array(model.biases)
    for (top, bottom, left, right), literals, votes in model.trees:
        places = product(range(top, bottom), range(left, right))
        if any(all(holds(literal, *place) for literal in literals) for place in places):
            scores += votes
    return scores


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_scores_follow_the_definition(shape):
    model = random_forest(0, **shape)
    pictures = random_pictures(model, 1100)
    scores = model.scores(pictures)
    for index in [*range(8), 1023, 1024, 1099]:
        assert scores[index].tolist() == scores_by_hand(model, pictures[index]).tolist()
    assert len(np.unique(scores, axis=0)) > 5 or not model.trees


def test_no_pictures_have_no_answers():
    model = random_forest(0)
    assert model.evaluate(random_pictures(model, 0)).shape == (0, 1)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_a_saved_model_opens_whole(shape, tmp_path):
    model = random_forest(1, **shape)
    save_model(model, tmp_path / "m")
    assert load_model(tmp_path / "m") == model
    assert fingerprint(load_model(tmp_path / "m")) == fingerprint(model)
