"""From values to codes, and from codes to words."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatewood.models.encoding import words
from gatewood.models.encoding.coding import choose_fields, is_identifier
from gatewood.models.encoding.quantising import encode_features
from gatewood.models.examples import held_out_rows


def codes_of(training, later):
    fields = choose_fields(pd.DataFrame({"v": training}))
    codes, strays = encode_features(fields, pd.DataFrame({"v": later}))
    return codes[0].tolist(), strays.get("v", 0), fields[0].width


def test_bytes_get_the_codes_and_the_counts_that_floats_do():
    rng = np.random.default_rng(0)
    fields = choose_fields(pd.DataFrame(rng.integers(40, 200, (500, 3)), columns=[*"abc"]) // 2 * 2)
    rows = pd.DataFrame(rng.integers(0, 256, (3000, 3), np.uint8), columns=[*"cab"])
    (codes, strays), expected = (encode_features(fields, r) for r in (rows, rows.astype(float)))
    assert (codes == expected[0]).all()
    assert strays == expected[1] != {}


def test_evenly_spaced_values_keep_a_code_each():
    tenths = np.arange(-3, 13) / 10
    assert codes_of(tenths, tenths) == (list(range(16)), 0, 4)


def test_values_out_of_range_are_clipped_and_counted():
    assert codes_of([0, 1, 2, 3], [-5, 3, 9, np.inf]) == ([0, 3, 3, 3], 3, 2)


def test_missing_has_its_own_code_only_if_training_saw_it():
    assert codes_of([5, 6, 7, np.nan], [np.nan, 5, 7, 0])[0] == [0, 1, 3, 1]
    assert codes_of([5, 6, 6, 7], [np.nan])[0] == [1]


def test_an_unseen_category_counts_as_missing():
    assert codes_of([*"bbac", None], [*"bacz", None]) == ([0, 1, 2, 3, 3], 1, 2)
    assert codes_of([*"bbac"], ["z", None]) == ([0, 0], 1, 2)


def test_one_wild_value_does_not_squeeze_the_rest():
    values = np.random.default_rng(0).random(500)
    assert len(set(codes_of([*values, 1e12], values)[0])) > 400


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.int64, "Int64", object])
def test_the_type_of_a_column_does_not_change_its_codes(dtype):
    assert codes_of(range(256), pd.Series([0, 17, 255], dtype=dtype))[0] == [0, 17, 255]


@given(st.integers(0, 11), st.booleans())
def test_dropping_low_bits_equals_shifting_the_code(count, missing):
    frame = pd.DataFrame(
        {"v": [*np.random.default_rng(count).normal(size=300)] + [np.nan] * missing}
    )
    (field,) = choose_fields(frame)
    both, _ = encode_features([field, field.without_low_bits(count)], 2 * frame)
    assert (both[0] >> count == both[1]).all()


@given(st.lists(st.tuples(st.integers(1, 16), st.integers(0, 65535)), min_size=1, max_size=12))
def test_fields_lie_side_by_side_from_the_lowest_bit(fields):
    widths = [width for width, _ in fields]
    values = [value % 2**width for width, value in fields]
    word = words.from_fields(np.array([values]), widths)
    assert words.to_ints(word) == [sum(v << sum(widths[:i]) for i, v in enumerate(values))]
    assert words.to_fields(word, widths).tolist() == [values]


def test_held_out_rows_are_a_share_of_each_class_but_never_all_of_it():
    labels = np.repeat([0, 1, 2, 3, 4, 5, 6, -1], [100, 50, 1, 1, 1, 1, 1, 10])
    held = labels[held_out_rows(labels, 0.2, np.random.default_rng(0))]
    assert np.bincount(held).tolist() == [20, 10]


@pytest.mark.parametrize("signs", [[1], [-1], [1, -1]])
def test_a_heavy_tail_leaves_the_small_values_apart(signs):
    rng = np.random.default_rng(0)
    values = rng.lognormal(0, 3, 5000) * rng.choice(signs, 5000)
    codes, _, width = codes_of(values, values)
    assert width == 16
    assert np.bincount(codes).max() < 0.05 * len(values)


def test_ordinary_columns_keep_twelve_bits_even_with_many_ties():
    values = np.random.default_rng(0).lognormal(0, 1, 5000)
    assert codes_of(values, [1])[2] == codes_of(values * (values > 2), [1])[2] == 12


def test_a_wild_value_among_few_does_not_squeeze_the_rest():
    values = np.random.default_rng(0).random(12)
    assert len(set(codes_of([*values, 1e12], values)[0])) >= 11


@given(st.lists(st.floats(), min_size=2, max_size=40))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_numbers_get_a_finite_rule_that_keeps_their_order(values):
    frame = pd.DataFrame({"v": values})
    for field in choose_fields(frame):
        assert np.isfinite([field.offset, field.scale]).all()
        codes = encode_features([field], frame.dropna().sort_values("v"))[0][0]
        assert (np.diff(codes.astype(int)) >= 0).all()


def test_a_column_that_repeats_keeps_every_value():
    assert codes_of(np.arange(240_000) % 24, range(24))[0] == list(range(24))


SHUFFLED = np.random.default_rng(0).permutation(100)


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("n", range(1, 101), True),
        ("n", SHUFFLED, True),
        ("n", range(500_001, 500_101), True),
        ("PassengerId", SHUFFLED[:20] * 37, True),
        ("customer_id", SHUFFLED * 37, True),
        ("name", [None, None, *(f"p{n}" for n in range(600)), "p599"], True),
        ("year", range(1920, 2020), False),
        ("acid", SHUFFLED * 37, False),
        ("index", SHUFFLED / 7, False),
        ("shop_id", SHUFFLED % 7, False),
    ],
)
def test_identifiers(name, values, expected):
    assert is_identifier(pd.Series(values, name=name)) == expected
