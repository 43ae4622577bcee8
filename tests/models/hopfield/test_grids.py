"""Patterns as grids, drawings and strings of bits."""

import pytest

from gatewood.models.data.read import read_table
from gatewood.models.errors import InputError
from gatewood.models.hopfield.reading import read_cues, read_patterns

UNITS = [[-1, -1, 1, -1, 1, -1], [1, 1, 1, 1, -1, -1]]
GRIDS = [
    "-1 -1 1\n-1 1 -1\n\n1 1 1\n1 -1 -1\n",
    "0,0,1\n0,1,0\n,,\n1,1,1\n1,0,0\n",
    "001\n010\n\n111\n100",
    "..#\n.#.\n\n\n###\n#..\n\n",
    ". . #\n. # .\n\n# # #\n# . .\n",
    "  *\n *\n\n***\n*\n",
    "OOX\r\nOXO\r\n\r\nXXX\r\nXOO\r\n",
    "--+\n-+-\n\n+++\n+--\n",
    "Slash\n..#\n.#.\n\nF\n###\n#..\n",
]


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "patterns.txt").write_bytes(text.encode())
        return read_table(tmp_path / "patterns.txt")

    return read


@pytest.mark.filterwarnings("ignore:Skipping line 3")
@pytest.mark.parametrize("text", [*GRIDS, "001010\n111100\n", "0 0 1 0 1 0\n\n1 1 1 1 0 0\n"])
def test_each_form_gives_the_same_patterns_and_cues(read, text):
    patterns = read_patterns(read(text))
    assert patterns.units.tolist() == UNITS
    assert patterns.picture_shape == ((2, 3) if text in GRIDS else None)
    assert read_cues(read(text), 6, None, (2, 3)).tolist() == UNITS


@pytest.mark.parametrize("text", ["0?1010\n", ".?#\n.#.\n", "0 ? 1\n0 1 0\n"])
def test_a_lone_cue_with_an_unknown_unit(read, text):
    assert read_cues(read(text), 6, None, (2, 3)).tolist() == [[-1, 0, 1, -1, 1, -1]]


def test_long_strings_keep_every_bit(read):
    assert (read_patterns(read("1" * 499 + "0\n" + "0" * 500)).units > 0).sum() == 499


@pytest.mark.parametrize(
    ("text", "message"),
    [("0110\n011\n", "line 2 has 3 units"), ("#.\n.#\n\n##\n..\n\n#.\n", "line 7 has 1 rows")],
)
def test_patterns_of_unlike_sizes_are_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read_patterns(read(text))
