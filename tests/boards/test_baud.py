from dataclasses import replace

import pytest

from gatewood.boards.baud import check_baud
from gatewood.boards.board import built_in_boards, load_board
from gatewood.models.errors import InputError


def test_every_board_makes_its_default():
    for board in built_in_boards():
        check_baud(board, board.clock_hz, board.baud)
    assert load_board("orangecrab-85f").baud == 921_600
    assert load_board("colorlight-i5").baud == 115_200


@pytest.mark.parametrize("baud", [0, 2_200_000, 4_000_000])
def test_a_rate_that_the_clock_misses(baud):
    with pytest.raises(InputError, match=r"clock of 12 MHz cannot .* try --baud 3000000"):
        check_baud(load_board("icebreaker"), 12e6, baud)


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        (
            "ulx3s-85f",
            [3_000_000, 2_000_000, 1_500_000, 750_000],
            [2_500_000, 1_750_000, 5_000_000],
        ),
        ("icebreaker", [12_000_000, 8_000_000, 6_000_000, 2_400_000], [7_000_000, 10_000_000]),
    ],
)
def test_a_rate_that_the_bridge_misses(name, good, bad):
    board = load_board(name)
    for baud in good:
        check_baud(board, 20 * baud, baud)
    for baud in bad:
        with pytest.raises(InputError, match=f"bridge of {name} cannot make {baud}"):
            check_baud(board, 20 * baud, baud)


def test_a_board_file_may_list_its_rates():
    board = replace(load_board("orangecrab-25f"), baud_rates=(921_600, 115_200))
    check_baud(board, 48e6, 115_200)
    with pytest.raises(InputError, match=r"try --baud 921600, 115200$"):
        check_baud(board, 48e6, 1_000_000)
