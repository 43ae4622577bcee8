"""Training a Hopfield memory for a board, as the command line and the estimator both do."""

from dataclasses import replace

import numpy as np

from gatewood.boards.board import Board
from gatewood.models.errors import InputError
from gatewood.models.hopfield.golden import Hopfield
from gatewood.models.hopfield.reading import Patterns
from gatewood.models.hopfield.report import Report, assess
from gatewood.models.hopfield.rules import signed_bits
from gatewood.models.hopfield.settings import DEFAULT_WEIGHT_BITS, MAX_MATRIX_UNITS, Settings
from gatewood.models.hopfield.training import train
from gatewood.models.progress import log
from gatewood.rtl.hopfield.choice import choose_engine, matrix_shortfall


def fit_memory(
    patterns: Patterns, settings: Settings, board: Board | None
) -> tuple[Hopfield, Report]:
    memory = train(patterns, _suited(settings, patterns.units.shape[1], board))
    if board:
        log.info("On %s it will use the %s engine.", board.name, choose_engine(memory, board))
    report = assess(memory, np.random.default_rng([settings.seed, 2]))
    weights = "" if memory.weights is None else f", {signed_bits(memory.weights)}-bit weights"
    log.info("A memory of %d units (%s rule%s).\n%s", memory.units, memory.rule, weights, report)
    return memory, report


def _suited(settings: Settings, units: int, board: Board | None) -> Settings:
    """Where a matrix has no room, the default becomes dense, and a rule is refused untried."""
    if settings.weights is not None or settings.rule in ("dense", "hebb"):
        return settings
    bits = int(settings.weight_bits or DEFAULT_WEIGHT_BITS)
    if board and (shortfall := matrix_shortfall(units, bits, board)):
        cause = (
            f"a {bits}-bit matrix of {units:,} units is too large for {board.name}: it {shortfall}"
        )
    elif units > MAX_MATRIX_UNITS:
        cause = f"a weight matrix takes at most {MAX_MATRIX_UNITS:,} units, not {units:,}"
    else:
        return settings
    if settings.rule:
        raise InputError(f"{cause}; use the dense rule, or a smaller memory")
    log.info("Using the dense rule, since %s.", cause)
    return replace(settings, rule="dense", weight_bits=None)
