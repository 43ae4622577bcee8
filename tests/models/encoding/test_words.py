"""Words against Python's own integers."""

from itertools import accumulate

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from gatewood.models.encoding import words

FIELDS = st.integers(1, 64).flatmap(lambda n: st.tuples(st.just(n), st.integers(0, 2**n - 1)))


@given(st.lists(FIELDS, min_size=1, max_size=5))
@example([(7, 0), (26, 2**26 - 1), (32, 2**32 - 1), (64, 2**64 - 1)])
def test_fields_of_any_width_lie_end_to_end(fields):
    widths, values = map(list, zip(*fields, strict=True))
    word = words.from_fields(np.array([values], np.uint64), widths)
    positions = accumulate(widths[:-1], initial=0)
    assert words.to_ints(word) == [sum(v << p for v, p in zip(values, positions, strict=True))]
    assert words.to_fields(word, widths).tolist() == [values]


def test_a_negative_value_is_in_twos_complement():
    assert words.to_ints(words.from_fields(np.array([[-1, -2]], np.int8), [3, 32])) == [2**35 - 9]
