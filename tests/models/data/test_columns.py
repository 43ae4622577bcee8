"""Matching a table's columns and labels to a model's."""

import numpy as np
import pandas as pd
import pytest

from gatewood.models.data.columns import match_columns, match_labels, split_target
from gatewood.models.data.table import as_table
from gatewood.models.data.values import as_numbers
from gatewood.models.errors import InputError


def named(**columns):
    return as_table(pd.DataFrame({name: [value] for name, value in columns.items()}))


def matched(table, target_position=2):
    features, answers = match_columns(table, ["a", "b"], True, "label", target_position)
    assert list(features) == ["a", "b"]
    return features.iloc[0].tolist(), None if answers is None else answers.iloc[0]


def test_the_target_is_the_named_column_else_the_last():
    table = named(Label=1, a=2, b=3)
    features, target = split_target(table, "LABEL")
    assert (list(features.frame), target.name) == (["a", "b"], "Label")
    assert split_target(table, None)[1].name == "b"
    with pytest.raises(InputError, match=r"no column 'lable'.*did you mean 'Label'"):
        split_target(table, "lable")
    with pytest.raises(InputError, match="only column"):
        split_target(named(a=1), None)


def test_pictures_are_not_copied():
    pictures = np.zeros((4, 2, 3), np.uint8)
    table = as_table(pictures).with_target([0, 1, 0, 1])
    features, _ = split_target(table, None)
    again, _ = match_columns(table, list(features.frame), False, "y", 6)
    assert features.picture_shape == (2, 3)
    assert np.shares_memory(features.frame.to_numpy(), pictures)
    assert np.shares_memory(again.to_numpy(), pictures)


def test_names_match_in_any_order_and_case():
    assert matched(named(LABEL=9, B=2, other=0, a=1)) == ([1, 2], 9)
    assert match_columns(named(top_speed=1), ["Top speed"], True, None, None)[0].shape == (1, 1)
    assert matched(named(b=2, a=1)) == ([1, 2], None)
    assert matched(named(b=2, a=1).with_target([9])) == ([1, 2], 9)
    with pytest.raises(InputError, match="lacks the column 'b'"):
        matched(named(a=1, label=9))


def test_a_column_cannot_stand_in_for_its_namesake():
    with pytest.raises(InputError, match="lacks the column 'T'"):
        match_columns(named(t=1), ["t", "T"], True, None, None)


def test_positions_match_with_or_without_the_target():
    assert matched(as_table([[1, 2]])) == ([1, 2], None)
    assert matched(as_table([[1, 2, 9]])) == ([1, 2], 9)
    assert matched(as_table([[9, 1, 2]]), 0) == ([1, 2], 9)
    assert matched(as_table([[1, 2]]).with_target([9]), 0) == ([1, 2], 9)
    assert matched(as_table([[1, 2, 9, np.nan]])) == ([1, 2], 9)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (as_table([[1]]), "has 1 columns, but the model needs 2, or 3"),
        (as_table([[1]]).with_target([9]), "1 columns beside its target"),
        (as_table([[1, 2, np.nan]]), "unclear whether the rows include the target"),
        (as_table([["label", "a", "b"]]), "header but no rows"),
    ],
)
def test_positions_that_do_not_match(table, message):
    with pytest.raises(InputError, match=message):
        matched(table, 0)


@pytest.mark.parametrize(
    ("values", "known", "indices"),
    [
        ([" >50K.", "<=50k", "other", None], ["<=50K", ">50K"], [1, 0, -1, -1]),
        (["1", "2.0", 1.0, np.nan], [2, 1], [1, 0, 1, -1]),
        ([1.0, 10.0], ["10", "1"], [1, 0]),
        ([True, False], ["false", "TRUE"], [1, 0]),
        (["true", "0"], [False, True], [1, 0]),
        (["a", "A", "a."], ["A", "a"], [1, 0, -1]),
        (["01", "1", 1], ["1", "01"], [1, 0, -1]),
        ([0.1], ["0.10"], [0]),
        (["a"], [], [-1]),
    ],
)
@pytest.mark.parametrize("dtype", [None, "category"])
def test_labels(values, known, indices, dtype):
    assert match_labels(pd.Series(values, dtype=dtype), known).tolist() == indices


def test_as_numbers():
    values = pd.Series(["None", "2.5", None, "true"], dtype="category")
    np.testing.assert_equal(as_numbers(values).to_numpy(), [np.nan, 2.5, np.nan, 1])
    with pytest.raises(InputError, match="'size' must hold numbers, but row 2 has 'big'"):
        as_numbers(pd.Series(["1", "big"], name="size"))
