"""Pictures of many bits, and what their files' names say."""

import numpy as np
import pytest
from PIL import Image

from gatewood.models.data.columns import split_target
from gatewood.models.data.pictures import with_levels, write_pictures
from gatewood.models.data.read import read_table
from gatewood.models.errors import InputError

GREYS = np.arange(256).reshape(16, 16)


@pytest.mark.parametrize(
    ("name", "levels"),
    [
        ("a.png", GREYS.astype(np.uint16)),
        ("a.png", GREYS.astype(np.uint16) * 16),
        ("a.png", GREYS.astype(np.uint16) * 257),
        ("a.tif", GREYS.astype(np.int32)),
        ("a.tif", GREYS.astype(np.int32) << 23),
        ("a.tif", GREYS.astype(np.float32)),
        ("a.tif", GREYS.astype(np.float32) / 255),
        ("a.tif", (GREYS.astype(np.float32) - 127.5) / 127.5),
    ],
)
def test_deep_pictures_keep_their_greys(tmp_path, name, levels):
    Image.fromarray(levels).save(tmp_path / name)
    assert (read_table(tmp_path / name).frame.to_numpy() == GREYS.ravel()).all()


def test_a_dark_picture_stays_as_dark_as_in_training(tmp_path):
    for name, level in [("bright.png", 4000), ("dark.png", 160)]:
        Image.new("I;16", (1, 1), level).save(tmp_path / name)
    training, alone = read_table(tmp_path), read_table(tmp_path / "dark.png")
    assert training.frame["x0"].tolist() == [250, 10]
    assert with_levels(alone, training.levels, is_known=True).frame["x0"].tolist() == [10]
    assert with_levels(training, None, is_known=False).frame["x0"].tolist() == [4000 >> 8, 0]


@pytest.mark.parametrize(
    ("form", "classes"),
    [
        *((form, ["cog", "pin"]) for form in ["{}.{:03}", "{}{}", "{} ({})", "img_{}_{}"]),
        ("{1}-{0}", ["cog", "pin"]),
        ("{0}.{1}k{0}x", ["cog", "pin"]),
        ("{}_{}", ["hex_nut", "wing_nut_large"]),
        ("{}_{:04}", ["3", "7"]),
    ],
)
def test_names_give_classes(tmp_path, form, classes):
    for index in range(8):
        Image.new("L", (1, 1), index % 2).save(
            tmp_path / f"{form.format(classes[index % 2], index)}.png"
        )
    features, labels = split_target(read_table(tmp_path), None)
    assert labels.tolist() == [classes[level] for level in features.frame["x0"]]


def test_a_pixel_is_never_the_target(tmp_path):
    write_pictures(np.zeros((4, 2, 2)), tmp_path)
    with pytest.raises(InputError, match="no labels"):
        split_target(read_table(tmp_path), None)


@pytest.mark.parametrize(
    ("files", "written"),
    [(["a.bmp", "b.png"], ["a.png", "b.png"]), (["a.bmp", "a.png"], ["a.bmp.png", "a.png.png"])],
)
def test_answers_keep_their_files_names(tmp_path, files, written):
    (tmp_path / "cues").mkdir()
    for name in files:
        Image.new("L", (1, 1)).save(tmp_path / "cues" / name)
    table = read_table(tmp_path / "cues").take(np.array([1, 0]))
    paths = write_pictures(np.zeros((2, 1, 1)), tmp_path / "answers", table.files)
    assert [path.name for path in paths] == written[::-1]
