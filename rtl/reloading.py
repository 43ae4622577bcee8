"""What the capacities of reloadable cores have in common."""

from collections.abc import Iterator

from gatewood.models.decision import AnswerWord
from gatewood.rtl.needs import SHALLOWEST_BLOCK_ROM, Needs

LOADING = Needs(cells=130, block_rams=1)
"""What the link takes more in a reloadable build. Its block RAM holds the model's identity."""
SPARE = 1.5
"""How many times a model's own needs a capacity holds, where the columns set no bound."""
ANSWER_SIZES = ("classes", "score_bits", "unsure_lead")
"""These shape the answer word, so a model must have just those of its build."""


def answer_needs(word: AnswerWord) -> dict[str, int]:
    return dict(zip(ANSWER_SIZES, (word.classes, word.score_bits, word.unsure), strict=True))


def with_loading(needs: Needs, word_bits: int) -> Needs:
    """The link gathers a table's widest word in registers."""
    return Needs(needs.cells + LOADING.cells + word_bits, needs.block_rams + LOADING.block_rams)


def depths() -> Iterator[int]:
    """Rising depths of a table that take at most seven banks, and so a small multiplexer."""
    depth = SHALLOWEST_BLOCK_ROM
    while True:
        yield depth
        depth += max(SHALLOWEST_BLOCK_ROM, 2 ** (depth.bit_length() - 3))


def depth_for(words: float) -> int:
    return next(depth for depth in depths() if depth >= words)
