"""Declared words: their spelling, what they refuse, and the ranges that trainers see of them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatewood.models.data.table import as_table
from gatewood.models.encoding.raw import Declaration, Word
from gatewood.models.encoding.words import to_ints
from gatewood.models.errors import GatewoodWarning, InputError
from gatewood.models.examples import read_examples
from gatewood.models.roles import Roles


def examples_of(columns, inputs, **roles):
    frame = pd.DataFrame(columns)
    table = as_table(frame.assign(label=np.arange(len(frame)) % 2))
    roles = Roles(declaration=Declaration.parse(inputs), **roles)
    return read_examples(table, "label", "classify", roles=roles)


def encoder_of(columns, inputs, **roles):
    encoder = examples_of(columns, inputs, **roles).encoder
    return replace(encoder, fields=encoder.declared)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("int16", ["int16", "int16"]),
        ("a, b=uint12, c=int16*0.001", ["uint12", "int16*0.001"]),
        ("uint1,c=INT32 * 1/256", ["uint1", "int32*0.00390625"]),
        ({"c": "int8*10", "a, b": "uint8*1e-3"}, ["uint8*0.001", "int8*10"]),
    ],
)
def test_a_declaration_gives_each_column_a_word(given, words):
    found = Declaration.parse(given).words(["a, b", "c"])
    assert list(map(str, found)) == words
    assert list(map(Word.parse, words)) == found


@pytest.mark.parametrize(
    ("inputs", "a", "message"),
    [
        ("float32", [1, 3, 2, 1], "'float32' is not a word"),
        ("int33", [1, 3, 2, 1], "1 to 32"),
        ("int8*0", [1, 3, 2, 1], "above 0"),
        ("a=int8,int16", [1, 3, 2, 1], "names no column"),
        ("a=int8,a=int9,b=int8", [1, 3, 2, 1], "two words"),
        ("a=int8", [1, 3, 2, 1], "no word for 'b'"),
        ("int8,aa=int8", [1, 3, 2, 1], "did you mean 'a'"),
        ("int8,label=int8", [1, 3, 2, 1], "not an input"),
        ("int8", [1, 300, 2, 1], r"row 2 of column 'a' is 300.* -128 to 127.* int8\*10"),
        ("uint8", [1, -3, 2, 1], "such as int8$"),
        ("int8", [1, np.inf, 2, 1], "is inf"),
        ("int16", [1, 3, 2.5, 1], r"row 3 .* whole numbers.* int16\*0.0001"),
        ("int8", [1, 3, None, 1], "row 3 of column 'a' is missing"),
        ("int8", ["on", "off", "off", "on"], "categories such as 'on'"),
    ],
)
def test_what_cannot_be_a_word_is_refused(inputs, a, message):
    with pytest.raises(InputError, match=message):
        examples_of({"a": a, "b": [5, 1, 1, 4]}, inputs)


def test_a_step_that_leaves_little_of_a_column_is_warned_of():
    with pytest.warns(GatewoodWarning, match="leaves little of 'a'"):
        examples_of({"a": [0.1, 0.3, 0.2, 0.9]}, "int8*0.5")


def test_the_word_holds_every_column_in_order_and_in_its_own_type():
    columns = {"a": [1, -3, 2, 1], "id": list("wxyz"), "same": [7] * 4, "b": [0.5, 9, 0.25, 4]}
    encoder = encoder_of(columns, "int4,b=uint32*0.25", ignore=("id",))
    assert [(f["column"], f["position"], f["width"], f["signed"]) for f in encoder.layout()] == [
        ("a", 0, 4, True),
        ("id", 4, 4, True),
        ("same", 8, 4, True),
        ("b", 12, 32, False),
    ]
    rows = pd.DataFrame({"b": [0.13, 1e12, -1], "same": [7, 8, 0], "a": [-1, -np.inf, 3]})
    words = encoder.pack(codes := encoder.codes(rows))
    assert to_ints(words) == [0x1_7_0_F, 0xFFFFFFFF_7_0_8, 0x0_0_0_3]
    assert (encoder.unpack(words) == codes).all()
    with pytest.raises(InputError, match="row 2 of column 'a' is missing"):
        encoder.codes(rows.assign(a=[1, None, 1]))


def test_a_column_that_is_left_out_needs_no_word():
    columns = {"note": list("wxyz"), "a": [1, -3, 2, 1]}
    encoder = encoder_of(columns, "a=int8", ignore=("note",))
    assert to_ints(encoder.pack(encoder.codes(pd.DataFrame(columns)))) == [1, 253, 2, 1]


@given(
    st.booleans(),
    st.integers(2, 32),
    st.sampled_from([1, 0.001, 0.3, 16]),
    st.sampled_from([1, 3, 10, 16, 1000]),
    st.integers(0, 2**32),
)
def test_a_range_s_codes_start_at_whole_words(signed, bits, step, spacing, seed):
    """So a threshold parts the training rows in the same way before and after it is moved."""
    word, rng = Word(signed, bits, step), np.random.default_rng(seed)
    noise = np.round(rng.standard_cauchy(300) * 2 ** rng.uniform(0, bits - 2)) * spacing
    words = (rng.integers(word.low, word.high) + noise).clip(word.low, word.high)
    examples = examples_of({"a": words * step}, str(word), use=("a",))
    for field, codes in zip(examples.encoder.fields, examples.codes, strict=True):
        assert (np.searchsorted(field.starts[1:-1], words - word.low, "right") == codes).all()
