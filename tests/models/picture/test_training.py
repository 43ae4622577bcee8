import os
import subprocess
import sys
from functools import cache

import numpy as np
import pytest

from gatewood.boards.board import load_board
from gatewood.kinds import kind_named
from gatewood.kinds.size import counted_luts
from gatewood.models.errors import InputError
from gatewood.models.modelfile import fingerprint
from gatewood.models.picture.examples import PictureExamples
from gatewood.rtl.core import CoreOptions
from gatewood.rtl.needs import Needs
from gatewood.rtl.picture.size import needs

# The first two are each other's mirror image.
GLYPHS = [
    "#....|#....|####.|#...#|####.",
    "....#|....#|.####|#...#|.####",
    "#...#|.#.#.|..#..|.#.#.|#...#",
    "..#..|..#..|#####|..#..|..#..",
]
SHAPES = np.array([[[cell == "#" for cell in line] for line in g.split("|")] for g in GLYPHS])


def glyphs(count, seed, side=16, scale=1, shares=None):
    """Each lies anywhere in its picture, among noise."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(len(shares or SHAPES), count, p=shares)
    pictures, size = rng.normal(40, 15, (count, side, side, 1)), 5 * scale
    for picture, label in zip(pictures, labels, strict=True):
        top, left = rng.integers(scale, side - size - scale + 1, 2)
        picture[top : top + size, left : left + size, 0] += 160 * np.kron(
            SHAPES[label], np.ones((scale, scale))
        )
    return pictures.clip(0, 255).astype(np.uint8), labels


def train(pictures, labels, board=None, **given):
    kind, classes = kind_named("picture"), tuple(range(labels.max() + 1))
    settings = kind.configure(**{"luts": 300, "confirm": False} | given)
    examples = PictureExamples(np.ascontiguousarray(pictures), labels, classes)
    return kind.training.fit(examples, settings, CoreOptions(board=board))


def answers(model, pictures):
    return model.scores(pictures.reshape(len(pictures), -1)).argmax(axis=1)


def tinted(pictures):
    """Red on green, which are the same in grey."""
    return np.concatenate([pictures, 127 - pictures // 2, 0 * pictures], axis=3)


def dimmed(pictures):
    gains = np.random.default_rng(len(pictures)).uniform(0.15, 1, (len(pictures), 1, 1, 1))
    return (pictures * gains).astype(np.uint8)


@pytest.mark.parametrize("change", [np.copy, np.invert, tinted, dimmed])
def test_fifty_pictures_a_class_teach_shapes_that_lie_anywhere(change):
    (pictures, labels), (unseen, truth) = glyphs(200, 0, 22, 2), glyphs(500, 1, 22, 2)
    model = train(change(pictures), labels)
    assert np.mean(answers(model, change(unseen)) == truth) > 0.95
    assert needs(model, CoreOptions()).luts <= 300


def test_large_pictures_are_averaged_in_blocks():
    (pictures, labels), (unseen, truth) = glyphs(200, 0, 100, 9), glyphs(200, 1, 100, 9)
    model = train(pictures, labels, luts=400)
    assert model.planes.block > 1
    assert np.mean(answers(model, unseen) == truth) > 0.95


def test_brightness_may_be_what_tells_the_classes_apart():
    def swatches(seed):
        rng = np.random.default_rng(seed)
        labels = rng.integers(2, size=300)
        levels = 118 + 12 * labels[:, None, None, None] + rng.normal(0, 4, (300, 8, 8, 1))
        return levels.astype(np.uint8), labels

    unseen, truth = swatches(1)
    assert np.mean(answers(train(*swatches(0)), unseen) == truth) > 0.95


def test_a_rare_class_is_found():
    shares = [0.97, 0.03]
    pictures, labels = glyphs(1200, 0, 22, 2, shares)
    unseen, truth = glyphs(2000, 1, 22, 2, shares)
    found = answers(train(pictures, labels), unseen) == 1
    assert found[truth == 1].mean() > 0.8
    assert truth[found].mean() > 0.8


def test_blank_pictures_give_the_commoner_class():
    pictures, labels = np.zeros((40, 8, 8, 1), np.uint8), np.arange(40) % 4 > 0
    assert answers(train(pictures, labels.astype(int)), pictures).all()


def test_a_hundred_classes_fit_the_block_ram_of_a_small_board():
    rng, board = np.random.default_rng(0), load_board("icestick")
    shapes = np.kron(rng.integers(2, size=(100, 4, 4)), np.ones((3, 3)))[..., None]
    labels = np.arange(1500) % 100
    pictures = (150 * shapes[labels] + rng.uniform(0, 100, (1500, 12, 12, 1))).astype(np.uint8)
    model = train(pictures[:1000], labels[:1000], board, luts=None)
    planned = needs(model, CoreOptions(board=board))
    assert not Needs(planned.cells, planned.block_rams).shortfall(board)
    assert np.mean(answers(model, pictures[1000:]) == labels[1000:]) > 0.9


def test_synthesis_confirms_the_budget():
    model = train(*glyphs(400, 0), luts=250, confirm=True)
    assert 200 < counted_luts(model, CoreOptions()) <= 250


def test_a_budget_with_no_room_for_a_tree_is_refused():
    with pytest.raises(InputError, match="no room for any tree; give more --luts"):
        train(*glyphs(40, 0), luts=20)


@cache
def fingerprint_with(threads, seed):
    code = f"import runpy; runpy.run_path({__file__!r})['show']({seed})"
    names = "NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS"
    variables = os.environ | dict.fromkeys(names, str(threads))
    return subprocess.check_output([sys.executable, "-c", code], env=variables)


def show(seed):
    print(fingerprint(train(*glyphs(200, 0), seed=seed)))


def test_the_seed_and_not_the_threads_decides_the_model():
    assert fingerprint_with(1, seed=0) == fingerprint_with(3, seed=0) != fingerprint_with(1, seed=1)
