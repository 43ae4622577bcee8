"""The host's side alone, against a board written from docs/link.md, on far worse lines."""

import json
from pathlib import Path

import numpy as np
import pytest
from paper_board import BITS, HASH, LEAD, PaperBoard

from gatewood.boards.protocol import WORKING
from gatewood.boards.session import LinkError, Session, SilenceError
from gatewood.models.encoding import words
from gatewood.models.modelfile import fingerprint, load_model

INPUTS = words.random_words(4000, BITS, np.random.default_rng(0))


def connect(board, timeout=5):
    session = Session(board, timeout)
    session.expect(HASH.hex(), BITS, BITS)
    return session


def test_usb_latency_does_not_set_the_pace():
    board = PaperBoard()
    assert np.array_equal(connect(board).evaluate(INPUTS), INPUTS)
    assert board.reads <= 3


def test_a_line_that_damages_one_byte_in_five_hundred():
    session = connect(PaperBoard(noise=0.002), timeout=60)
    assert np.array_equal(session.evaluate(INPUTS), INPUTS)
    assert session.resent > 20


def test_a_very_slow_core_gets_one_word_at_a_time():
    board = PaperBoard(noise=0.002, gap=2000)
    assert np.array_equal(connect(board, timeout=60).evaluate(INPUTS[:300]), INPUTS[:300])
    assert board.largest == 1


def test_a_word_that_never_gets_through_ends_the_call():
    board = PaperBoard()
    session, write = connect(board), board.write
    # A terminal that is not raw does this.
    board.write = lambda content: write(content.replace(b"\n\n", b"\r\n\r\n"))
    inputs = INPUTS[:50].copy()
    inputs[30] = words.from_ints([0x0A0A00 >> LEAD], BITS)
    with pytest.raises(LinkError, match="row 31 was damaged"):
        session.evaluate(inputs)


def test_a_board_that_falls_silent_is_given_up_in_time():
    board = PaperBoard()
    session = connect(board)
    board.write = len
    with pytest.raises(SilenceError):
        session.evaluate(INPUTS)
    assert 5 < board.time < 6


def test_a_board_that_is_flashed_meanwhile_is_refused():
    board = PaperBoard()
    session = connect(board)
    board.hash = bytes(8)
    with pytest.raises(LinkError, match="holds the model 0000"):
        session.evaluate(INPUTS)


def test_replies_meant_for_an_earlier_host_are_not_believed():
    board = PaperBoard()
    connect(board).evaluate(INPUTS[:0])
    session = connect(board)
    # It has the right sequence number and length, but answers another word.
    board.unread = board.reply(bytes([8, 0, 0, 1]))
    assert np.array_equal(session.evaluate(INPUTS[:1]), INPUTS[:1])


class ReleasedBoard(PaperBoard):
    """Plays back the simulated pins of an iCEBreaker that release 0.2.0 built."""

    def write(self, content):
        replies = {
            "ffffa500a6": "475701f81e81c8821a697001003100000021000000008def02d2a60d7a10",
            "ffffa5cae4f923c6797d28536237d16b051334f2481788bbdfff402d878a5155fd0501a6": (
                "0000000002475701f81e81c8821a697001003100000021000000017d048994d58cfe52"
            ),
        }
        self.unread += bytes.fromhex(replies[content.hex()])


def test_a_board_flashed_by_a_release_still_answers():
    file = Path(__file__).parents[1] / "released" / "v2-mlp-classes.model"
    model, then = load_model(file), json.loads(file.with_suffix(".json").read_text())
    session = Session(ReleasedBoard(), 5)
    session.expect(fingerprint(model), model.input_bits, model.output_bits)
    outputs = session.evaluate(words.from_ints(then["inputs"][:5], model.input_bits))
    assert words.to_ints(outputs) == then["outputs"][:5]


def test_a_slow_emulator_is_waited_for_while_it_says_that_it_works():
    board = PaperBoard()
    session, read, until = connect(board), board.read, 30

    def slowly():
        if board.time > until:
            return read()
        board.time += 0.5
        # It may come in pieces.
        return [WORKING[:3], WORKING[3:], b"", b""][int(2 * board.time) % 4]

    board.read = slowly
    assert np.array_equal(session.evaluate(INPUTS[:9]), INPUTS[:9])
    assert board.time > until and not session.resent
