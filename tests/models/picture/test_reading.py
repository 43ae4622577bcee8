"""However pictures are saved, a model gets the same bytes, in training and afterwards."""

import gzip
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from drawings import coloured, drawings, save_folder
from PIL import Image

from gatewood.models.data.read import read_table
from gatewood.models.data.table import as_table
from gatewood.models.errors import InputError
from gatewood.models.picture import photos
from gatewood.models.picture.examples import PictureExamples, read_examples
from gatewood.models.picture.source import Source
from gatewood.models.roles import Roles

GREY, LABELS = drawings(30, 10, 14)
GREY[:, 0, :2] = 0, 255
COLOUR = coloured(GREY)
SQUARE = drawings(30)[0]
BY_CLASS = np.argsort(LABELS, kind="stable")


def table_of(data):
    return read_table(data, "train", "picture")


def learned(data, labels=LABELS, **options):
    is_path = hasattr(data, "exists")
    table = table_of(data) if is_path else as_table(data, "picture").with_target(labels)
    return read_examples(table, **options)[2]


def again(examples, data):
    """As a saved model would read it."""
    source = Source.from_json(json.loads(json.dumps(examples.source.to_json())))
    assert source == examples.source
    table = table_of(data) if hasattr(data, "exists") else as_table(data, "picture")
    return source.pictures(table, examples.pictures.shape[1:])


def same(found, wanted):
    assert found.dtype == np.uint8 and found.flags.c_contiguous
    np.testing.assert_array_equal(found, wanted.reshape(*wanted.shape[:3], -1))


@pytest.mark.parametrize(
    ("saved", "wanted"),
    [
        (GREY, GREY),
        (GREY[..., None], GREY),
        (GREY[:, None], GREY),
        (GREY[..., None].repeat(3, axis=3), GREY),
        (GREY.astype(np.int64), GREY),
        (GREY.astype(float), GREY),
        (GREY / 255, GREY),
        ((GREY / 127.5 - 1).astype(np.float32), GREY),
        ((GREY / 255 - 0.13) / 0.31, GREY),
        (GREY / 1e5, GREY),
        (GREY.astype(np.uint16) * 257, GREY),
        (GREY.astype(np.uint16) * 4 + 30_000, GREY),
        ((GREY - 128.0).astype(np.int8), GREY),
        (GREY > 99, (GREY > 99) * 255),
        ((GREY > 99).astype(np.uint8), (GREY > 99) * 255),
        (GREY // 16, GREY // 16),
        (GREY / 16 // 1, GREY // 16),
        (COLOUR, COLOUR),
        (np.moveaxis(COLOUR, 3, 1) / 255, COLOUR),
        (np.concatenate([COLOUR, np.full_like(GREY, 255)[..., None]], axis=3), COLOUR),
    ],
)
def test_an_array_gives_its_bytes_and_a_dark_part_stays_dark(saved, wanted):
    examples = learned(saved)
    same(examples.pictures, wanted)
    same(again(examples, saved[:1]), wanted[:1])
    if saved.ndim == 3:
        same(
            again(examples, np.minimum(saved, saved[0, 1, 0])), np.minimum(wanted, wanted[0, 1, 0])
        )


@pytest.mark.parametrize("first", [GREY, GREY / 255, GREY.astype(np.uint16) * 257])
@pytest.mark.parametrize("then", [GREY, GREY / 255, GREY / 127.5 - 1, GREY.astype("u2") * 257])
def test_pictures_on_another_scale_are_known_for_that(first, then):
    same(again(learned(first), then), GREY)


def turned(picture):
    image = Image.fromarray(np.rot90(picture))
    image.getexif()[0x0112] = 6
    return image


def indexed(picture):
    image = Image.fromarray(picture)
    image.putpalette(coloured(np.arange(256, dtype=np.uint8)).tobytes())
    return image


@pytest.mark.parametrize(
    ("pictures", "options", "wanted"),
    [
        (GREY, {}, GREY),
        (COLOUR, {"suffix": "bmp"}, COLOUR),
        (GREY[..., None].repeat(3, axis=3), {}, GREY),
        (GREY.astype(np.uint16) * 257, {}, GREY),
        ((GREY / 255).astype(np.float32), {"suffix": "tif"}, GREY),
        ([GREY[0].astype(np.uint16) * 257, *GREY[1:]], {}, GREY),
        (GREY > 99, {}, (GREY > 99) * 255),
        (np.stack([0 * GREY, 255 - GREY], axis=3), {}, GREY),
        ([*map(indexed, GREY)], {}, COLOUR),
        ([*map(turned, COLOUR)], {"exif": turned(GREY[0]).getexif()}, COLOUR),
        ([*map(turned, COLOUR)], {"exif": turned(GREY[0]).getexif(), "suffix": "tif"}, COLOUR),
        ([GREY[0], *COLOUR[1:]], {}, np.array([GREY[0, ..., None].repeat(3, 2), *COLOUR[1:]])),
    ],
)
def test_a_folder_gives_its_bytes(pictures, options, wanted, tmp_path):
    files = save_folder(tmp_path, pictures, LABELS, **options)
    examples = learned(tmp_path)
    same(examples.pictures, wanted[BY_CLASS])
    assert np.array(examples.classes)[examples.labels].tolist() == LABELS[BY_CLASS].tolist()
    same(again(examples, files[0]), wanted[:1])
    same(again(examples, files), wanted)


def test_a_table_that_was_read_for_no_kind_keeps_its_colours(tmp_path):
    save_folder(tmp_path, COLOUR, LABELS)
    for table in read_table(tmp_path), as_table(np.moveaxis(COLOUR[BY_CLASS], 3, 1)):
        same(Source().pictures(table, (10, 14, 3)), COLOUR[BY_CLASS])
    same(Source().pictures(as_table(GREY).with_target(LABELS), (10, 14, 1)), GREY)


def test_grey_and_colour_stand_in_for_each_other():
    same(again(learned(COLOUR), GREY), GREY[..., None].repeat(3, axis=3))
    grey = np.array([Image.fromarray(each).convert("L") for each in COLOUR])
    same(again(learned(GREY), COLOUR), grey)


def test_photos_of_mixed_sizes_are_scaled_alike_ever_after(tmp_path, monkeypatch):
    sizes = [(400 + 4 * index, 300 + 3 * index) for index in range(6)]
    large = [Image.fromarray(p).resize(size) for p, size in zip(COLOUR, sizes, strict=False)]
    files = save_folder(tmp_path / "png", large, LABELS[:6])
    order = np.argsort(LABELS[:6], kind="stable")
    assert learned(tmp_path / "png").pictures.shape == (6, 48, 64, 3)
    examples = learned(tmp_path / "png", image=(10, 14))
    for data in files, large, [np.asarray(image) for image in large]:
        same(again(examples, data)[order], examples.pictures)
    same(again(examples, np.asarray(large[0])[None]), examples.pictures[:1])

    save_folder(tmp_path / "jpg", large, LABELS[:6], "jpg", quality=95)
    decoded, fitted = [], photos.fitted
    monkeypatch.setattr(
        photos, "fitted", lambda i, size: decoded.append(i.width) or fitted(i, size)
    )
    assert np.abs(again(examples, tmp_path / "jpg") - examples.pictures.astype(int)).mean() < 3
    assert max(decoded) < 60


def test_files_are_decoded_once(tmp_path):
    files = save_folder(tmp_path, GREY, LABELS)
    examples = read_examples(table := table_of(tmp_path))[2]
    files[0].unlink()
    same(examples.source.pictures(table.take([2, 0]), (10, 14, 1)), examples.pictures[[2, 0]])


def test_arrays_may_have_more_pixels_than_a_table_has_columns(tmp_path):
    large = COLOUR[:3].repeat(20, axis=1).repeat(20, axis=2)
    np.savez(path := tmp_path / "large.npz", x=large, y=LABELS[:3])
    assert learned(path).pictures.shape == (3, 46, 64, 3)
    same(learned(path, image=(200, 280)).pictures, large)
    same(learned(large[:, :120, :160], LABELS[:3]).pictures, large[:, :120, :160])


def test_idx_files_are_read(tmp_path):
    for name, array in ("images-idx3", GREY), ("labels-idx1", np.arange(30, dtype="u1") % 3):
        header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
        (tmp_path / f"train-{name}-ubyte.gz").write_bytes(gzip.compress(header + array.tobytes()))
    examples = learned(tmp_path / "train-images-idx3-ubyte.gz")
    same(examples.pictures, GREY)
    assert examples.classes == (0, 1, 2)


def test_flat_rows_are_square_unless_said_and_are_not_copied():
    examples = learned(SQUARE.reshape(30, -1))
    same(examples.pictures, SQUARE)
    assert np.shares_memory(examples.pictures, SQUARE)
    same(learned(GREY.reshape(30, -1), image=(10, 14)).pictures, GREY)
    colour = coloured(SQUARE)
    for rows in colour.reshape(30, -1), np.moveaxis(colour, 3, 1).reshape(30, -1):
        same((examples := learned(rows)).pictures, colour)
        same(again(examples, rows[:1]), colour[:1])


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("place", [0, 144])
@pytest.mark.parametrize("labels", [LABELS, np.arange(30) % 2], ids=["words", "bits"])
def test_a_csv_has_its_label_first_or_last(header, place, labels, tmp_path):
    frame = pd.DataFrame(SQUARE.reshape(30, -1)).add_prefix("pixel")
    frame.to_csv(bare := tmp_path / "bare.csv", index=False, header=header)
    frame.insert(place, "shown", labels)
    frame.to_csv(path := tmp_path / "rows.csv", index=False, header=header)
    examples = learned(path)
    for pictures in examples.pictures, again(examples, path), again(examples, bare):
        same(pictures, SQUARE)
    for source in examples.source, Source():
        truth = source.truth(read_table(path), (12, 12, 1), examples.classes)
        assert np.array(examples.classes)[truth].tolist() == labels.tolist()
    with pytest.raises(InputError, match="no labels to score against"):
        examples.source.truth(read_table(bare), (12, 12, 1), examples.classes)


def test_named_columns_may_be_ignored_name_groups_and_change_their_order():
    frame = pd.DataFrame(SQUARE.reshape(30, -1)).add_prefix("pixel")
    full = frame.assign(file=[f"{i}.png" for i in range(30)], person=np.arange(30) // 6)
    examples = learned(full, roles=Roles(ignore=("file",), group="person"))
    for pictures in examples.pictures, again(examples, full), again(examples, frame.iloc[:, ::-1]):
        same(pictures, SQUARE)
    held = examples.split(0.2, np.random.default_rng(0)).held
    assert len(held) == 6 * full.person[held].nunique() > 0


def test_many_numbered_classes_are_no_quantity():
    assert len(learned(drawings(400)[0], np.arange(400) % 200).classes) == 200
    assert learned(GREY, np.arange(30) % 2 + 0.5, task="classify").classes == (0.5, 1.5)


@pytest.mark.parametrize(
    ("data", "labels", "options", "said"),
    [
        (GREY, np.linspace(0, 1, 30), {}, "taken for a quantity"),
        (GREY, LABELS, {"task": "regress"}, "only tells classes apart"),
        (drawings(300)[0], np.arange(300), {}, "at most 256"),
        (GREY[:, :6], LABELS, {}, "6 x 14 is past the limits"),
        (GREY, LABELS, {"image": (480, 640)}, "at most 76,800 pixels"),
        (GREY.reshape(30, -1), LABELS, {}, "140 values .* no square"),
        (GREY.reshape(30, -1), LABELS, {"image": (10, 12)}, "120 values, .* has 140"),
        (np.zeros((30, 9, 9, 7)), LABELS, {}, "30 x 9 x 9 x 7 float64 is not a stack"),
        (np.where(GREY == 255, np.nan, GREY), LABELS, {}, "picture 1 has a missing"),
        (np.full((30, 64), "dark"), LABELS, {}, "must be a number"),
        (["absent.png"] * 30, LABELS, {}, "absent.png cannot be read"),
    ],
)
def test_what_cannot_be_learned_is_named(data, labels, options, said):
    with pytest.raises(InputError, match=said):
        learned(data, labels, **options)


def test_a_wrong_shape_is_refused_unless_training_scaled(tmp_path):
    examples, [file] = learned(GREY), save_folder(tmp_path, SQUARE[:1], LABELS[:1])
    for data, said in [
        (GREY.transpose(0, 2, 1), "are 14 x 10, height by width, but the model takes 10 x 14"),
        (file, "0.png is 12 x 12"),
        (GREY[0], "each row has 14 "),
        (COLOUR[0], "not a stack"),
    ]:
        with pytest.raises(InputError, match=said):
            again(examples, data)
    scaling = replace(examples, source=Source(scales=True))
    same(again(scaling, file), again(scaling, SQUARE[:1]))


def test_copies_and_bursts_stay_on_one_side():
    rng, (pictures, labels) = np.random.default_rng(0), drawings(600)
    labels = np.unique_inverse(labels)[1]
    copies = rng.permutation(600) % 200
    split = PictureExamples(pictures[copies, ..., None], labels[copies], ()).split(0.2, rng)
    assert len(split.held) > 60 and not {*copies[split.held]} & {*copies[split.training]}

    shots = np.arange(600) // 10
    frames = pictures[shots] // 2 + rng.integers(0, 9, pictures.shape, np.uint8)
    split = PictureExamples(frames[..., None], labels[shots], ()).split(0.2, rng)
    assert np.isin(shots[split.held], shots[split.training]).mean() < 0.3
    assert PictureExamples(pictures[..., None], labels, ()).split(0.2, rng).method == "at random"
