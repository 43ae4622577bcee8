"""A value means one thing: in training and after it, in any file or DataFrame."""

from datetime import timedelta
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from gatewood import (
    ALNClassifier,
    KohonenMap,
    MLPClassifier,
    load_model,
    read_table,
    save_model,
)
from gatewood.models.data.table import as_table
from gatewood.models.encoding.encoder import Encoder
from gatewood.models.encoding.matching import matched_columns
from gatewood.models.errors import GatewoodWarning, InputError
from gatewood.models.examples import read_examples

ROWS = 200
RNG = np.random.default_rng(0)
WHOLE = RNG.choice(np.arange(10, 60_000), ROWS, replace=False)
REAL = RNG.uniform(-400, 900, ROWS).round(2)
NOISE = RNG.normal(size=ROWS).round(4)
SIDES = np.where(NOISE > 0, "left", "right")


@pytest.fixture
def read(tmp_path):
    def read(text, part="test"):
        (tmp_path / "rows.csv").write_text(text, encoding="utf-8")
        return read_table(tmp_path / "rows.csv", part)

    return read


def values_of(encoder, table, name="v"):
    return matched_columns(Encoder.from_json(encoder.to_json()), table)[0][name].tolist()


def frame_of(column, target=SIDES):
    return pd.DataFrame({"v": column, "noise": NOISE, "y": target})


SPELLINGS = [
    *((REAL, form.format) for form in ["{} kg", "{}°C", "{} m/s²", "{} µg/m3", "{} (V)", "{};"]),
    *((REAL, form.format) for form in ["T={}", "Temp: {} C", "X{}", "ADC1 {}", ">rpm:{}", "[{}]"]),
    *((WHOLE, form.format) for form in ["¥{}", "₹{:,}", "Rs.{}", "CHF {}", "{} zł", '="{}"']),
    *((WHOLE, form.format) for form in ["0x{:X}", "{:04X}", "{:x}", "${:04X}", "{:04X}h"]),
    (REAL, lambda value: f"{value:.6E}".replace("E", "D")),
    (WHOLE, lambda value: f"{value / 1000} km" if value % 2 else f"{value} m"),
    (WHOLE, lambda value: f"{value // 3600}:{value // 60 % 60:02}:{value % 60:02}"),
]


@pytest.mark.parametrize("is_file", [True, False])
@pytest.mark.parametrize(("values", "spell"), SPELLINGS, ids=[spell(7) for _, spell in SPELLINGS])
def test_numbers_stay_numbers_however_they_are_spelt(read, values, spell, is_file):
    def table(frame, part):
        return read(frame.to_csv(index=False), part) if is_file else as_table(frame)

    frame = frame_of([spell(value) for value in values.tolist()])
    encoder = read_examples(table(frame, "train"), "y").encoder
    unit = 1000 if encoder.notations["v"].unit == "km" else 1
    assert values_of(encoder, table(frame, "test")) == pytest.approx(values / unit)
    assert values_of(encoder, table(frame[7:8], "test")) == pytest.approx(values[7:8] / unit)


@pytest.mark.parametrize("form", ["10.0.3.{}", "PART/{:05}", "2031-04-{:02}x"])
def test_names_with_digits_are_no_numbers(form):
    frame = frame_of([form.format(value % 28 + 1) for value in WHOLE])
    assert "v" not in read_examples(as_table(frame), "y").encoder.notations


DTYPES = {
    "object": pd.Series(WHOLE, dtype=object),
    "Decimal": [Decimal(value) for value in WHOLE.tolist()],
    "Fraction": [Fraction(value) for value in WHOLE.tolist()],
    "timedelta64": pd.to_timedelta(WHOLE, unit="s"),
    "timedelta": pd.Series([timedelta(seconds=value) for value in WHOLE.tolist()], dtype=object),
    "category": pd.Categorical(WHOLE),
    "string": pd.array(WHOLE.astype(str), dtype="string"),
    "bytes": [str(value).encode() for value in WHOLE],
    "Int64": pd.array(WHOLE, dtype="Int64"),
    "Arrow": pd.array(WHOLE, dtype="float64[pyarrow]"),
    "mixed": [str(value) if value % 2 else value for value in WHOLE.tolist()],
}


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_dtype_changes_no_code(dtype):
    frame, floats = frame_of(DTYPES[dtype]), frame_of(WHOLE.astype(float))
    frame.loc[3, "v"] = floats.loc[3, "v"] = None
    examples, plain = (read_examples(as_table(each), "y") for each in (frame, floats))
    assert examples.encoder.fields == plain.encoder.fields
    assert np.array_equal(examples.encoder.codes(frame), plain.codes)
    assert np.array_equal(examples.encoder.codes(floats), plain.codes)


@pytest.mark.parametrize(
    "estimator", [ALNClassifier(luts=None), MLPClassifier(), KohonenMap()], ids=repr
)
def test_every_kind_saves_its_notation_and_warns_of_what_it_leaves_out(tmp_path, read, estimator):
    shares = WHOLE % 100
    frame = pd.DataFrame({"millis": np.arange(ROWS) * 50, "v": [f"{each}%" for each in shares]})
    with pytest.warns(GatewoodWarning, match="Leaving out 'millis'"):
        estimator.fit(frame, shares > 60)
    save_model(estimator, tmp_path / "saved.model")
    model = load_model(tmp_path / "saved.model")
    answers = model.predict(read(frame.to_csv(index=False)))
    assert len(set(answers)) > 1
    # A workbook holds 65% as 0.65.
    assert np.array_equal(model.predict(pd.DataFrame({"v": shares / 100})), answers)
    with pytest.raises(InputError, match="percentages"):
        model.predict(pd.DataFrame({"v": shares}))


@pytest.mark.parametrize("area", ["21", "21,5"])
def test_a_mark_of_thousands_is_read_as_in_training(read, area):
    rows = [f"{value:,};{value % 40},5;{value > 9000}".replace(",", ".", 1) for value in WHOLE]
    rows = [row for row, value in zip(rows, WHOLE, strict=True) if value > 999]
    encoder = read_examples(read("\n".join(["v;area;y", *rows]), "train"), "y").encoder
    assert values_of(encoder, read(f"v;area\n3.400;20\n1.750;{area}\n")) == [3400, 1750]


def test_a_number_with_a_unit_settles_the_mark_of_other_columns(read):
    table = read("mass;price;y\n1,5 kg;2.345;a\n0,25 kg;7.891;b\n", "train")
    assert table.frame["price"].tolist() == [2345, 7891]


def test_a_mark_that_could_be_either_is_refused(read):
    with pytest.raises(InputError, match=r"'2\.150' .* decimals or thousands"):
        read("metres;y\n870;a\n2.150;b\n640;a\n1.400;b\n", "train")


@pytest.mark.parametrize(
    "classes", [("007", "07", "7"), ("3.1", "3.10", "3.2"), ("4", "5", "None"), ("+1", "-1")]
)
@pytest.mark.filterwarnings("ignore::gatewood.models.errors.GatewoodWarning")
def test_classes_keep_their_spelling(read, classes):
    text = frame_of(REAL, np.resize(classes, ROWS)).to_csv(index=False)
    examples = read_examples(read(text, "train"), "y")
    assert examples.classes == classes
    assert np.array_equal(examples.encoder.truth(read(text), classes), examples.labels)


@pytest.mark.parametrize("codes", [[0, 1, 2], [-1, 0, 7], [0.0, 1.0, 12.0]])
def test_whole_numbers_that_are_declared_to_be_categories_stay_so(codes):
    frame = frame_of(pd.Categorical(np.resize(codes, len(WHOLE))))
    [field] = (f for f in read_examples(as_table(frame), "y").encoder.fields if f.column == "v")
    assert sorted(field.categories) == codes
