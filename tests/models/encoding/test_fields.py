"""From values to codes, and from codes to words."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatewood.models.encoding import words
from gatewood.models.encoding.coding import choose_fields
from gatewood.models.encoding.quantising import encode_features
from gatewood.models.forest.candidates import candidate_literals


def codes_of(training, later):
    fields = choose_fields(pd.DataFrame({"v": training}))
    codes, strays = encode_features(fields, pd.DataFrame({"v": later}))
    return codes[0].tolist(), strays.get("v", 0), fields[0].width


def cells_of(values, strata=None):
    """A number for each value, which values share if no field tells them apart."""
    frame = pd.DataFrame({"v": values})
    codes, strays = encode_features(choose_fields(frame, strata), frame)
    assert not strays
    return np.unique(codes, axis=1, return_inverse=True)[1]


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


@pytest.mark.parametrize("signs", [[1], [-1], [1, -1]])
def test_a_heavy_tail_leaves_the_small_values_apart(signs):
    rng = np.random.default_rng(0)
    values = rng.lognormal(0, 3, 5000) * rng.choice(signs, 5000)
    assert np.bincount(cells_of(values)).max() < 0.05 * len(values)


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


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("rows", [400, 60_000])
@pytest.mark.parametrize(
    "centres",
    [(40, 300), (1e3, 1e7, 1e15), (1e-9, 1e-6), (1e6, 1e6 + 0.5), (9.0001, 9.0003)],
    ids=str,
)
def test_a_gap_between_rare_classes_survives(centres, rows, sign):
    rng = np.random.default_rng(0)
    values, strata = rng.uniform(1, 9, rows), np.zeros(rows, int)
    for stratum, centre in enumerate(centres, 1):
        own = slice(10 * stratum, 10 * stratum + 4)
        values[own], strata[own] = centre * (1 + 1e-8 * rng.random(4)), stratum
    values[0] = 1e30
    cells = cells_of(sign * values, strata)
    assert pd.Series(strata).groupby(cells).nunique().max() == 1


def test_a_threshold_is_offered_well_inside_the_gap():
    values = np.append(np.random.default_rng(0).normal(5, 1, 30_000), [30, 31, 33])
    frame, strata = pd.DataFrame({"v": values}), (values > 20).astype(int)
    fields = choose_fields(frame, strata)
    literals = candidate_literals(fields, encode_features(fields, frame)[0], strata)
    cuts = [fields[x.field].offset + x.threshold / fields[x.field].scale for x in literals]
    (cut,) = (cut for cut in cuts if values[:-3].max() < cut <= 30)
    assert 14 < cut < 26


def test_bytes_need_one_field_however_seldom_they_are_large():
    values = np.append(np.arange(5000) % 3, [200, 255])
    assert len(choose_fields(pd.DataFrame({"v": values}))) == 1
