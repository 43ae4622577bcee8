"""Choosing the engine of a Hopfield memory."""

from dataclasses import replace
from math import inf

from gatewood.boards.board import Board
from gatewood.models.errors import InputError
from gatewood.models.hopfield.golden import Hopfield
from gatewood.models.hopfield.settings import MAX_MATRIX_UNITS
from gatewood.rtl.core import CoreOptions
from gatewood.rtl.hopfield import size
from gatewood.rtl.hopfield.capacity import default_capacity, plan_reloadable
from gatewood.rtl.hopfield.flip import plan_flip
from gatewood.rtl.hopfield.lanes import MatrixLayout
from gatewood.rtl.hopfield.overlap import plan_overlap
from gatewood.rtl.hopfield.parallel import plan_parallel
from gatewood.rtl.hopfield.shared import HopfieldCore, tie_free
from gatewood.rtl.lib.schedule import stage_period
from gatewood.rtl.tables import Capacity

ENGINES = ("parallel", "flip", "overlap")
MAX_UNITS = {"parallel": 256, "flip": MAX_MATRIX_UNITS}
PREFERRED_UNITS = {"parallel": 64, "flip": 256}
"""Past these sizes an engine is slow to build, and is chosen only if no other will do."""
PARALLEL_STAGES = 3
"""Every stage adds a clock to every step, so there are more only if a fast clock is asked for."""


def plan_core(memory: Hopfield, options: CoreOptions) -> HopfieldCore:
    if options.reloadable or options.capacity:
        return plan_reloadable(memory, options.capacity or _capacity(memory, options))
    period, board = stage_period(options), options.board
    match choose_engine(memory, board, options.engine):
        case "parallel":
            fast = options.optimize == "clock" or options.mhz
            return plan_parallel(memory, period, inf if fast else PARALLEL_STAGES)
        case "flip":
            return plan_flip(memory, _layout(memory, board).turns if board else 1, period)
        case _:
            return plan_overlap(memory, period)


def _capacity(memory: Hopfield, options: CoreOptions) -> Capacity:
    """Patterns are quicker to load than a matrix, so the overlap engine runs all that it can."""
    engine = options.engine or ("flip" if memory.form == "matrix" else "overlap")
    if engine == "parallel":
        raise InputError(
            "the parallel engine has its weights in logic, so it cannot be reloadable; "
            "leave out --engine"
        )
    return default_capacity(memory, choose_engine(memory, options.board, engine), options)


def choose_engine(memory: Hopfield, board: Board | None, engine: str | None = None) -> str:
    """The quickest engine that can run the memory on the board, or `engine` if that one can."""
    if engine not in (None, *ENGINES):
        raise InputError(f"there is no engine {engine!r}; choose from {', '.join(ENGINES)}")
    # One flip at a time leaves the parallel engine no quicker than the far smaller flip-driven one.
    ranking = ["parallel", "flip", "overlap"] if memory.synchronous else ["flip", "overlap"]
    ranking.sort(key=lambda name: memory.units > PREFERRED_UNITS.get(name, inf))
    obstacles = []
    for name in [engine] if engine else ranking:
        if not (obstacle := _obstacle(name, memory, board)):
            return name
        obstacles.append(f"the {name} engine {obstacle}")
    remedy = "leave out --engine" if engine else "use the dense rule if this is a weight matrix"
    if not engine and board and lacks_room_for_thresholds(memory, board):
        remedy = "train it with --update index"
    raise InputError(
        f"this memory of {memory.units:,} units and {len(memory.patterns):,} patterns cannot be "
        f"built{f' for {board.name}' if board else ''}: {'; '.join(obstacles)}. "
        f"Choose a larger board or a smaller memory, or {remedy}"
    )


def matrix_shortfall(units: int, weight_bits: int, board: Board) -> str:
    """Why a board cannot hold a weight matrix that is yet to be trained, or nothing if it can."""
    largest_field = units * (2 ** (weight_bits - 1) - 1)
    layout = MatrixLayout(units, weight_bits, max(1 + largest_field.bit_length(), weight_bits + 2))
    return size.flip_needs(size.widest_layout(layout, board), board).shortfall(board)


def lacks_room_for_thresholds(memory: Hopfield, board: Board) -> bool:
    """Whether the board holds the memory only without them."""
    plain = replace(memory, thresholds=None)
    return bool(_obstacle("flip", memory, board)) and not _obstacle("flip", plain, board)


def _layout(memory: Hopfield, board: Board) -> MatrixLayout:
    layout = MatrixLayout.of(tie_free(memory.matrix()))
    return size.widest_layout(layout, board, surest=bool(memory.thresholds))


def _obstacle(engine: str, memory: Hopfield, board: Board | None) -> str:
    if engine == "overlap" and memory.form == "matrix":
        return "runs only a dense memory or Hebb's unrounded weights, and never the surest first"
    if engine != "overlap" and memory.form == "dense":
        return "needs a weight matrix, which a dense memory lacks"
    if memory.units > MAX_UNITS.get(engine, inf):
        return f"takes at most {MAX_UNITS[engine]:,} units"
    if board is None:
        return ""
    if engine == "parallel":
        needs = size.parallel_needs(memory.matrix(), bool(memory.thresholds))
    elif engine == "flip":
        needs = size.flip_needs(_layout(memory, board), board, surest=bool(memory.thresholds))
    else:
        dense = memory.form == "dense"
        needs = size.overlap_needs(memory.units, len(memory.patterns), dense, board)
    return needs.shortfall(board)
