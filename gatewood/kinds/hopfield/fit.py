"""Training a Hopfield memory for a board."""

from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from gatewood.boards.board import Board
from gatewood.kinds.hopfield import Settings
from gatewood.models.data.columns import find_column
from gatewood.models.data.read import read_table
from gatewood.models.data.table import Table, as_table
from gatewood.models.errors import InputError
from gatewood.models.hopfield.golden import Hopfield
from gatewood.models.hopfield.patterns import with_noise
from gatewood.models.hopfield.reading import Patterns, read_patterns
from gatewood.models.hopfield.report import Report, assess
from gatewood.models.hopfield.rules import signed_bits
from gatewood.models.hopfield.settings import DEFAULT_WEIGHT_BITS, MAX_MATRIX_UNITS
from gatewood.models.hopfield.training import train
from gatewood.models.progress import log
from gatewood.rtl.core import CoreOptions
from gatewood.rtl.hopfield.choice import choose_engine, lacks_room_for_thresholds, matrix_shortfall

TEST_NOISE = 0.1
TEST_CUES = 200


def split(table: Table, settings: Settings) -> tuple[Table, Table, str]:
    """A memory must hold every pattern, so it is tested on spoiled copies."""
    patterns, rng = prepare(table, settings), np.random.default_rng([settings.seed, 3])
    count, units = patterns.units.shape
    flips = max(1, round(TEST_NOISE * units))
    cues = with_noise(np.resize(patterns.units, (max(count, TEST_CUES), units)), flips, rng)
    test = as_table(cues.reshape(len(cues), *patterns.picture_shape or (-1,)))
    return table, test, f"copies of the patterns with {flips:,} of {units:,} units flipped"


def prepare(table: Table, settings: Settings) -> Patterns:
    if ignored := [find_column(table, name, "to ignore") for name in settings.ignore]:
        if len(set(ignored)) == table.frame.shape[1]:
            raise InputError("every column is ignored, so there is nothing to store")
        table = replace(table, frame=table.frame.drop(columns=ignored), picture_shape=None)
    return read_patterns(table)


def fit(patterns: Patterns, settings: Settings, options: CoreOptions) -> Hopfield:
    if isinstance(settings.weights, str | PathLike):
        settings = replace(settings, weights=read_table(str(settings.weights)))
    return fit_memory(patterns, settings, options.board)[0]


def shrink(memory: Hopfield, settings: Settings, options: CoreOptions) -> dict[str, Any]:
    bits = 0 if memory.weights is None else signed_bits(memory.weights)
    return {"weight_bits": bits - 1} if bits > 2 else {}


def fit_memory(
    patterns: Patterns, settings: Settings, board: Board | None
) -> tuple[Hopfield, Report]:
    if settings.rule and settings.weights is not None:
        raise InputError("your own weights need no learning rule; give one or the other")
    if settings.rule == "dense" and settings.weight_bits:
        raise InputError("a dense memory has no weights; leave out the weight bits")
    if settings.rule == "dense" and settings.update == "surest":
        raise InputError(
            "only a weight matrix can flip its surest units first, and a dense memory has none; "
            "leave out the update"
        )
    memory = train(patterns, _suited(settings, patterns.units.shape[1], board))
    if board and not settings.update and lacks_room_for_thresholds(memory, board):
        log.info("Using index order, since %s has no room to find the surest units.", board.name)
        memory = train(patterns, replace(settings, update="index"))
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
    if settings.update == "surest":
        raise InputError(
            f"{cause}; and only a matrix can flip its surest units first, so leave out the update"
        )
    log.info("Using the dense rule, since %s.", cause)
    return replace(settings, rule="dense", weight_bits=None)
