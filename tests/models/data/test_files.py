"""Arrays, workbooks, Parquet and pictures."""

import gzip
import struct
from datetime import date
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest
from PIL import Image

from gatewood.models.data.columns import match_labels
from gatewood.models.data.pictures import write_pictures
from gatewood.models.data.read import read_table, read_test_part
from gatewood.models.errors import InputError

PICTURES = np.random.default_rng(0).integers(0, 256, (12, 3, 5), dtype=np.uint8)
PIXELS = PICTURES.reshape(12, 15)
LABELS = np.arange(12, dtype=np.uint8) % 3


def saved(folder, **arrays):
    np.savez(folder / "data.npz", **arrays)
    return folder / "data.npz"


def idx(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()


def assert_labelled_pictures(table):
    pixels = table.frame.drop(columns=table.target).to_numpy()
    assert pixels.dtype == np.uint8
    assert (pixels == PIXELS).all()
    assert table.picture_shape == (3, 5)
    assert table.frame[table.target].tolist() == LABELS.tolist()


def test_npz_of_pictures(tmp_path):
    path = saved(tmp_path, X=PICTURES, y=LABELS[:, None])
    assert_labelled_pictures(read_table(path))
    assert read_test_part(path) is None


def test_npz_parts(tmp_path):
    path = saved(tmp_path, x_train=PIXELS[:9], y_train=LABELS[:9], x_test=PICTURES, y_test=LABELS)
    assert len(read_table(path, "train")) == 9
    assert_labelled_pictures(read_table(path))
    assert_labelled_pictures(read_test_part(path))


@pytest.mark.parametrize("marks", [[False, True], [1]])
def test_npz_names_and_categories(tmp_path, marks):
    x = [[0.5, 2], [1.5, np.nan]]
    names, classes = ["y", "kind"], ["cat", "dog"]
    path = saved(tmp_path, x=x, y=[1, 0], feature_names=names, classes=classes, categorical=marks)
    table = read_table(path)
    assert table.named
    assert table.frame["y"].tolist() == [0.5, 1.5]
    assert list(map(repr, table.frame["kind"].cat.categories.tolist())) == ["2"]
    assert table.frame[table.target].dtype == "category"
    assert table.frame[table.target].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"data": PIXELS}, "no array is named x.*'data'"),
        ({"x": np.array([{}])}, "never pickles"),
        ({"x": PIXELS, "y": LABELS[:5]}, "12 rows but 5 labels"),
        ({"x": PIXELS, "y": np.eye(12)}, "one-hot"),
        ({"x": PIXELS, "feature_names": ["a"]}, "1 names for 15 columns"),
        ({"x": PIXELS, "categorical": [True]}, "categorical must"),
        ({"x": PIXELS[:0]}, "no rows"),
        ({"x": np.zeros((1, 70_001), bool)}, "more than 70,000 columns"),
    ],
)
def test_unusable_npz(tmp_path, arrays, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(tmp_path, **arrays))


def test_numbers_in_an_array_of_strings_are_numbers(tmp_path):
    frame = read_table(saved(tmp_path, x=[["1.5", "red"], ["nan", "blue"]])).frame
    np.testing.assert_equal(frame.to_dict("list"), {"x0": [1.5, np.nan], "x1": ["red", "blue"]})


def test_npy_of_the_other_byte_order(tmp_path):
    np.save(tmp_path / "data.npy", PIXELS.astype(">f4"))
    pixels = read_table(tmp_path / "data.npy").frame.to_numpy()
    assert pixels.dtype.isnative
    assert (pixels == PIXELS).all()


@pytest.mark.parametrize(
    ("images", "labels"),
    [
        ("train-images-idx3-ubyte", "train-labels-idx1-ubyte"),
        ("t10k-images-idx3-ubyte.gz", "t10k-labels-idx1-ubyte.gz"),
        ("train-images.idx3-ubyte", "train-labels.idx1-ubyte.gz"),
    ],
)
def test_idx(tmp_path, images, labels):
    def write(name, array):
        (tmp_path / name).write_bytes(gzip.compress(idx(array)) if "gz" in name else idx(array))

    write(images, PICTURES)
    assert read_table(tmp_path / images).target is None
    write(labels, LABELS)
    assert_labelled_pictures(read_table(tmp_path / images))
    with pytest.raises(InputError, match="only labels"):
        read_table(tmp_path / labels)


def test_folder_of_idx_parts(tmp_path):
    for part, count in [("train", 5), ("t10k", 12)]:
        (tmp_path / f"{part}-images-idx3-ubyte").write_bytes(idx(PICTURES[:count]))
        (tmp_path / f"{part}-labels-idx1-ubyte").write_bytes(idx(LABELS[:count]))
    assert len(read_table(tmp_path, "train")) == 5
    assert_labelled_pictures(read_test_part(tmp_path))


def test_train_and_test_subfolders_are_parts_not_classes(tmp_path):
    write_pictures(PICTURES[:2], tmp_path / "train" / "cat")
    write_pictures(PICTURES[:1], tmp_path / "test" / "dog")
    assert read_table(tmp_path, "train").frame["y"].tolist() == ["cat", "cat"]
    assert read_test_part(tmp_path).frame["y"].tolist() == ["dog"]


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Data")
    rows = [["Survey"], [], ["size", "count", "region"], [1.234, 3, "NA"], [], [2.5, "#N/A", "EU"]]
    for row in rows:
        sheet.append([None, *row])
    book.save(tmp_path / "data.xlsx")
    np.testing.assert_equal(
        read_table(tmp_path / "data.xlsx").frame.to_dict("list"),
        {"size": [1.234, 2.5], "count": [3, np.nan], "region": ["NA", "EU"]},
    )
    sheet.append([None, "big", 1, "EU"])
    book.save(tmp_path / "data.xlsx")
    with pytest.raises(InputError, match="line 7: 'big'"):
        read_table(tmp_path / "data.xlsx", "train")


def test_a_sheet_is_named_or_else_the_first_table(tmp_path, caplog):
    book, path = openpyxl.Workbook(), tmp_path / "a #1.xlsx"
    book.active.append(["Notes on the survey"])
    for title, size in [("Spring", 1), ("Autumn #2", 2)]:
        book.create_sheet(title).append(["size", "label"])
        book[title].append([size, "a"])
    book.save(path)
    with caplog.at_level("INFO"):
        assert read_table(path).frame["size"].tolist() == [1]
    assert "Reading the sheet 'Spring'" in caplog.text
    assert read_table(f"{path}#autumn #2").frame["size"].tolist() == [2]
    with pytest.raises(InputError, match=r"no such sheet.*'Spring'"):
        read_table(f"{path}#Winter")


def test_a_workbook_with_dates_and_numbers_typed_as_text(tmp_path):
    book = openpyxl.Workbook()
    for row in [["price", "day"], ["1,5", date(2024, 1, 5)], ["1.234", None], [1.234, None]]:
        book.active.append(row)
    book.save(tmp_path / "data.xlsx")
    frame = read_table(tmp_path / "data.xlsx").frame
    assert frame["price"].tolist() == [1.5, 1234, 1.234]
    assert frame["day"][0] == "2024-01-05 00:00:00"
    assert match_labels(frame["day"], ["2024-01-05"])[0] == 0


def test_parquet(tmp_path):
    columns = {"count": pd.array([1, None]), "price": [Decimal("1.5"), 2], "label": ["NA", None]}
    pd.DataFrame(columns, index=[7, 3]).to_parquet(tmp_path / "data.parquet", index=True)
    np.testing.assert_equal(
        read_table(tmp_path / "data.parquet").frame.to_dict("list"),
        {"count": [1, np.nan], "price": [1.5, 2], "label": ["NA", np.nan]},
    )


@pytest.mark.parametrize("name", ["a.npz", "a.xlsx", "a.parquet", "a.csv.gz", "a.idx", "a.png"])
def test_a_file_cut_short_is_explained(tmp_path, name):
    path, frame = tmp_path / name, pd.DataFrame(PIXELS).add_prefix("p")
    {
        ".npz": lambda: np.savez(path, x=PIXELS),
        ".xlsx": lambda: frame.to_excel(path),
        ".parquet": lambda: frame.to_parquet(path),
        ".gz": lambda: frame.to_csv(path),
        ".idx": lambda: path.write_bytes(idx(PICTURES)),
        ".png": lambda: Image.fromarray(PIXELS).save(path),
    }[path.suffix]()
    assert len(read_table(path)) > 0
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=name):
        read_table(path)


def test_flat_folder_keeps_its_order_and_has_no_target(tmp_path):
    for index, path in enumerate(write_pictures(PICTURES, tmp_path)):
        path.rename(tmp_path / f"{index}.PNG")
    (tmp_path / "notes.txt").write_text("not a picture")
    (tmp_path / "._0.png").write_text("nor is this")
    table = read_table(tmp_path)
    assert (table.target, table.picture_shape) == (None, (3, 5))
    assert (table.frame.to_numpy() == PIXELS).all()


def test_subfolders_are_classes(tmp_path):
    write_pictures(PICTURES[:2], tmp_path / "cat")
    write_pictures(PICTURES[2:3], tmp_path / "dog")
    table = read_table(tmp_path)
    assert table.frame[table.target].tolist() == ["cat", "cat", "dog"]
    write_pictures(PICTURES[:1], tmp_path)
    with pytest.raises(InputError, match=r"but not '0000\.png'"):
        read_table(tmp_path)


@pytest.mark.parametrize(
    ("mode", "colour", "grey"),
    [("1", 1, 255), ("RGB", (9, 9, 9), 9), ("RGBA", (0, 0, 0, 0), 255), ("I;16", 0x8000, 128)],
)
def test_every_mode_becomes_grey_levels(tmp_path, mode, colour, grey):
    Image.new(mode, (2, 1), colour).save(tmp_path / "a.png")
    assert read_table(tmp_path / "a.png").frame.to_numpy().tolist() == [[grey, grey]]


def test_differing_sizes_name_the_files(tmp_path):
    write_pictures(PICTURES[:2], tmp_path)
    Image.new("L", (4, 4)).save(tmp_path / "odd.png")
    with pytest.raises(InputError, match=r"5 by 3: '0000\.png', '0001\.png'; 4 by 4: 'odd\.png'"):
        read_table(tmp_path)


def test_writing_takes_truth_values_but_not_other_levels(tmp_path):
    [path] = write_pictures([[[True, False]]], tmp_path)
    assert read_table(path).frame.to_numpy().tolist() == [[255, 0]]
    with pytest.raises(InputError, match="0 to 255"):
        write_pictures([[[-1, 1]]], tmp_path)
