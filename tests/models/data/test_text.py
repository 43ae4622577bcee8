"""Delimited text, as people and spreadsheets save it."""

import gzip
import os
import threading

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from gatewood.models.data import table as limits
from gatewood.models.data import text
from gatewood.models.data.numerals import take_apart
from gatewood.models.data.read import read_table, read_training_part
from gatewood.models.data.values import as_numbers
from gatewood.models.errors import InputError

CLEAN = """\
width,count,city,label
1.5,10,Zürich,yes
-2.25,,São Paulo,no
1234.5,30,,yes
0.125,4000,Köln,no
"""
BODY = CLEAN.split("\n", 1)[1]
EXPECTED = pd.DataFrame(
    {
        "width": [1.5, -2.25, 1234.5, 0.125],
        "count": [10, np.nan, 30, 4000],
        "city": ["Zürich", "São Paulo", np.nan, "Köln"],
        "label": ["yes", "no", "yes", "no"],
    }
)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
QUOTED = "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines())
VARIANTS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "quotes": QUOTED,
    "spaces before quotes": QUOTED.replace(",", ", "),
    "decimal commas": EUROPEAN,
    "quoted decimal commas": QUOTED.replace(".", ","),
    "thousands points": EUROPEAN.replace("1234", "1.234").replace("4000", "4.000"),
    "thousands spaces": EUROPEAN.replace("1234", "1\u00a0234"),
    "thousands commas": QUOTED.replace("1234", "1,234").replace("4000", "4,000"),
    "currency": CLEAN.replace("1.5", "$1.5").replace("-2.25", "\u2212$2.25"),
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "mac lines": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "title": "Survey of 2024, first part\n\n" + CLEAN,
    "padded title": "Survey,,,\nExported,2024,,\n,,,\n" + CLEAN,
    "title and decimal commas": "Survey, first part\n" + EUROPEAN,
    "separator line": "sep=;\n" + EUROPEAN,
    "commented header": "# " + CLEAN,
    "empty rows": "\n" + CLEAN.replace("no\n", "no\n\n,,,\n"),
    "short empty rows": CLEAN.replace("no\n", "no\n  \n,\n"),
    "final separators": CLEAN.replace("\n", ",\n"),
    "final separators below the header": "width,count,city,label\n" + BODY.replace("\n", ",\n"),
    "margin": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "units of dashes": CLEAN.replace("label\n", "label\n-,-,,-\n"),
    "totals": CLEAN + "Total,4040,,\n",
    "decomposed accents": CLEAN.replace("ü", "u\u0308"),
} | {
    f"missing as {word}": CLEAN.replace(",,", f",{word},")
    for word in ["?", "NA", "N/A", "NaN", "null", "#N/A", " "]
}


@pytest.fixture
def read(tmp_path):
    def read(content, part="train", name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, part)

    return read


@pytest.fixture
def said(recwarn):
    return lambda: " ".join(str(warning.message) for warning in recwarn)


def assert_same(table, expected):
    assert list(table.frame) == list(expected)
    for name in expected:
        np.testing.assert_equal(table.frame[name].tolist(), expected[name].tolist())


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("quick", [True, False])
def test_variants_give_the_clean_table(read, monkeypatch, variant, quick):
    if not quick:
        monkeypatch.setattr(text, "_read_regular", lambda *_: None)
    table = read(VARIANTS[variant])
    assert table.named
    assert_same(table, EXPECTED)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_encodings(read, encoding):
    assert_same(read(CLEAN.encode(encoding)), EXPECTED)
    assert_same(read(BODY.encode(encoding)), EXPECTED.set_axis(["x0", "x1", "x2", "x3"], axis=1))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(read, monkeypatch, encoding):
    monkeypatch.setattr(text, "BLOCK_BYTES", 256)
    content = "size,city\n" + "1,Bern\n" * 300 + "2,€\n"
    assert read(content.encode(encoding)).frame["city"].iloc[-1] == "€"


def test_gzip(read):
    assert_same(read(gzip.compress(CLEAN.encode()), name="data.csv.gz"), EXPECTED)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_pipe(tmp_path):
    path = tmp_path / "pipe"
    os.mkfifo(path)
    threading.Thread(target=path.write_bytes, args=[CLEAN.encode()], daemon=True).start()
    assert_same(read_table(path), EXPECTED)


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("1,0,1\n0,1,1\n", [[1, 0, 1], [0, 1, 1]]),
        (",,1,0\n1,1,,\n", [[None, None, 1, 0], [1, 1, None, None]]),
        ("1,,,\n1,0,1,\n", [[1, None, None, None], [1, 0, 1, None]]),
        ("1,-1,,", [[1, -1, None, None]]),
        ("\t1\t?\n", [[None, 1, None]]),
        ("5.1,3.5,setosa", [[5.1, 3.5, "setosa"]]),
        ("red,round", [["red", "round"]]),
        ("a,y,n\nb,y,y\na,n,n\n", [["a", "y", "n"], ["b", "y", "y"], ["a", "n", "n"]]),
        ("Patterns\n\n1,0\n0,1\n", [[1, 0], [0, 1]]),
        ("  1.5   2 \n 10.0  -3\n", [[1.5, 2], [10, -3]]),
        ("1,5;2,5\n3,5;4,5\n", [[1.5, 2.5], [3.5, 4.5]]),
        ("1,125;2\n", [[1.125, 2]]),
        ("1.125;2\n", [[1.125, 2]]),
        ('"1,125",2\n', [[1125, 2]]),
        ("7\n8\n", [[7], [8]]),
        ("0,1,2\n2,1,0\n", [[0, 1, 2], [2, 1, 0]]),
        ("0,1,2\n0.5,1.5,2.5\n", [[0.5, 1.5, 2.5]]),
        ("1990,2005,a\n1971,1999,b\n", [[1990, 2005, "a"], [1971, 1999, "b"]]),
        ("1,2,3,4,5\n" + "6,7,8,9,10\n" * 10, [[1, 2, 3, 4, 5], *[[6, 7, 8, 9, 10]] * 10]),
    ],
)
def test_tables_without_names(read, content, rows):
    table = read(content, "test")
    assert not table.named
    assert table.frame.astype(object).where(table.frame.notna(), None).to_numpy().tolist() == rows


def test_training_drops_the_column_of_a_final_separator(read):
    assert read("1,2,a,\n3,4,b,\n").frame.shape == (2, 3)


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("colour,shape\nred,round\nred,flat\n", ["colour", "shape"]),
        ("size,label\n1,a\n", ["size", "label"]),
        ("400,410,420,sugar\n0.3,0.1,0.2,11\n", ["400", "410", "420", "sugar"]),
        ("0,1,2,label\n0.3,0.1,0.2,a\n", ["0", "1", "2", "label"]),
        ("2019,2020,2021\n5,7,6\n8,1,2\n", ["2019", "2020", "2021"]),
        ("Sales,,\n2021,2019,2015\n5,7,6\n", ["2021", "2019", "2015"]),
        ("land,2019,2020,rich\nPeru,1.5,2.5,no\n", ["land", "2019", "2020", "rich"]),
        ("2019,2020,2021\n2005,1950,1987\n", ["2019", "2020", "2021"]),
        ("40,45,50,55,60\n" + "3,1,4,1,5\n" * 10, ["40", "45", "50", "55", "60"]),
        (",size,label\n0,5,a\n1,6,b\n", ["unnamed_0", "size", "label"]),
        ("a,a, b \n1,2,3\n", ["a", "a_1", "b"]),
        ('"size\n(cm)",label\n1,a\n2,b\n', ["size (cm)", "label"]),
    ],
)
def test_headers(read, content, names):
    table = read(content)
    assert table.named
    assert list(table.frame) == names


def test_a_row_of_units_is_skipped_but_not_a_row_of_codes(read):
    assert read("age,y\nyears,\n" + "1,a\n" * 20).frame["age"].tolist() == [1] * 20
    assert len(read("doors,y\n5more,a\n" + "2,a\n" * 20)) == 21


def test_quoted_text_may_hold_separators_and_lines(read):
    frame = read('size,note\n1,"a, b; c"\n2,"two\nlines"\n3,it\'s 5" long\n').frame
    assert frame["note"].tolist() == ["a, b; c", "two\nlines", "it's 5\" long"]


def test_none_and_na_can_be_categories(read, said):
    frame = read("size,region,pain,colour\n1,NA,None,red\nNone,EU,Mild,NA\n").frame
    assert frame["region"].tolist() == ["NA", "EU"]
    assert frame["pain"].tolist() == ["None", "Mild"]
    assert frame["size"].isna().tolist() == frame["colour"].isna().tolist() == [False, True]
    assert "'NA' in column 'colour' is read as a missing value" in said()
    assert "'None' in column 'pain' is read as a category" in said()
    assert read("size,region,pain\n1,NA,None\n").frame.iloc[0].tolist() == [1, "NA", "None"]


def test_codes_that_are_mostly_numbers_are_categories(read, said):
    assert read("doors,y\n2,a\n4,b\n5more,a\n").frame["doors"].tolist() == ["2", "4", "5more"]
    assert "line 4: '5more' in column 'doors'" in said()


def test_categories_that_differ_only_in_case_are_kept_and_reported(read, said):
    assert read("size,letter\n1,a\n2,A\n").frame["letter"].tolist() == ["a", "A"]
    assert "both 'a' and 'A'" in said()


@pytest.mark.parametrize(
    "spell",
    [
        lambda number: f"{number} cm",
        lambda number: f"{number}°C".replace(".", ","),
        lambda number: f"({-number})" if number < 0 else number,
        lambda number: f"{-number}-" if number < 0 else number,
    ],
)
def test_units_and_accountants_signs_leave_numbers(read, spell):
    numbers = [step + 0.5 for step in range(-5, 25)]
    lines = ["size;y\n", "?;a\n", *(f"{spell(number)};a\n" for number in numbers)]
    np.testing.assert_equal(read("".join(lines)).frame["size"].tolist(), [np.nan, *numbers])
    few = read("".join(lines[:3]), "test").frame["size"]
    np.testing.assert_equal(as_numbers(few).tolist(), [np.nan, -4.5])


def test_mixed_units_are_converted_or_else_categories(read, said):
    assert read("term,y\n36 months,a\n1 month,b\n").frame["term"].tolist() == [36, 1]
    assert read("v,y\n950 mV,a\n1.2 V,b\n20 mV,a\n").frame["v"].tolist() == [950, 1200, 20]
    rows = "".join(f"{n}.5 {'lb' if n % 2 else 'g'},a\n" for n in range(30))
    assert read("mass,y\n" + rows).frame["mass"][0] == "0.5 g"
    assert "'1.5 lb' in column 'mass' is not a number like the others" in said()


def test_floats_are_read_exactly(read):
    numbers = np.random.default_rng(0).normal(size=(300, 3)) * [1e-9, 1, 1e12]
    content = "\n".join(",".join(map(repr, row)) for row in numbers.tolist())
    assert (read(content).frame.to_numpy() == numbers).all()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("size,label\n", "header but no rows"),
        (",,\n\n", "is empty"),
        (CLEAN + "\n1.5,2\n", "line 7 has 2 cells where other lines have 4"),
        (CLEAN.replace("São", "São,"), "line 3 has 5 cells"),
        ("a,b\n1,2,3\n4,5,6\n", "line 1 has 2 cells"),
        (CLEAN.replace("yes", '"yes', 1), "line 2 has a quote"),
        ("a,b\n" + "1,x\n" * 300 + '2,"y\n3,z\n', "line 302 has a quote"),
        ("Title\n\n" + CLEAN.replace("0.125", "about 3"), "line 7: 'about 3' in column 'width'"),
        ("a,b\n" + "1.5,x\n" * 300 + "\n1.5.,y\n", "line 303: '1.5.'"),
        ("a,b\n" + "1,x\n2,y\n" * 50 + "about 2,y\n", "line 102: 'about 2'"),
        ("size,mass\nbig,heavy\n1.5,2\n2.5,3\n", "line 2: 'big'"),
        ("a\tb\n1,234\tx\n5\ty\n", "line 2: the comma of '1,234'"),
        (bytes(range(256)), "neither text"),
    ],
)
def test_broken_files_are_explained(read, content, message):
    with pytest.raises(InputError, match=message) as caught:
        read(content)
    assert "data.csv" in str(caught.value)


def test_absent_file(tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*absent\.csv"):
        read_table(tmp_path / "absent.csv")


@pytest.mark.parametrize(("unit", "size"), [("rows", 4), ("columns", 4), ("cells", 16)])
def test_limits(read, monkeypatch, unit, size):
    monkeypatch.setattr(limits, f"MAX_{unit.upper()}", size)
    assert len(read(CLEAN)) == 4
    monkeypatch.setattr(limits, f"MAX_{unit.upper()}", size - 1)
    with pytest.raises(InputError, match=f"more than {size - 1} {unit}"):
        read(CLEAN)


def test_a_bad_cell_does_not_matter_in_a_column_that_is_ignored(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("size,Odd One,label\n1,0.5,a\n2,oops,b\n3,1.5,a\n")
    with pytest.raises(InputError, match="line 3: 'oops' in column 'Odd One'"):
        read_table(path, "train")
    assert read_table(path, "train", ignore=["odd_one"]).frame["size"].tolist() == [1, 2, 3]
    assert len(read_training_part(path)) == 3


def test_a_semicolon_may_end_each_line_of_commas(tmp_path):
    path = tmp_path / "log.txt"
    path.write_text("".join(f"7,A,{row}.5,{row}.25;\n" for row in range(30)))
    assert read_table(path, "train").frame.iloc[3].tolist() == [7, "A", 3.5, 3.25]


def test_plain_cells_are_taken_apart_as_they_are_beside_other_letters():
    cells = [
        "12 kg",
        "ax:-0.5",
        "Rs. 40",
        "(1.5)",
        "$3",
        "%5",
        "5 m2",
        "x",
        "1.5D+3",
        "^1",
        "7 [V]",
    ]
    plain, mixed = (take_apart(pa.array(cells + last)) for last in (["1"], ["1 \u00b0C"]))
    assert [list(part)[:-1] for part in plain] == [list(part)[:-1] for part in mixed]
    assert (plain.unit[0], mixed.unit[-1]) == ("kg", "\u00b0C")
