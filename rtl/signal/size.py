"""What a signal's core takes, estimated before anything is built, as fitted to Yosys's results."""

from typing import NamedTuple

from gatewood.boards.board import Board
from gatewood.models.errors import InputError
from gatewood.models.scoring import with_scores
from gatewood.models.signal.bank import NO_REFERENCE, Operation
from gatewood.models.signal.golden import SignalForest
from gatewood.rtl.core import CoreOptions
from gatewood.rtl.lib.schedule import stage_period
from gatewood.rtl.lib.votes.layout import _rom
from gatewood.rtl.needs import Needs
from gatewood.rtl.reloading import with_loading
from gatewood.rtl.signal.gates import Plan
from gatewood.rtl.signal.layout import Layout

ENGINES = ("stored", "logic")
WIDEST_WORD = 32


class SignalNeeds(NamedTuple):
    luts: int
    """LUT4 + 2 x CCU2C on an ECP5, with the memories in block RAM."""
    cells: int
    """The logic cells on the board, or with none on an UP5K, without the link."""
    block_rams: int
    interval: int
    """The clocks that a window takes."""


def engine_of(model: SignalForest, options: CoreOptions) -> str:
    engine = options.engine or model.engine
    if engine not in ENGINES:
        raise InputError(f"a signal model has no engine {engine!r}; choose stored or logic")
    return engine


def needs(model: SignalForest, options: CoreOptions) -> SignalNeeds:
    model = with_scores(model, options.scores, options.adjustable_threshold)
    family = options.board.family if options.board else "ice40"
    if engine_of(model, options) == "logic":
        return logic_needs(Plan.of(model, stage_period(options)), family)
    return stored_needs(Layout.of(model), family)


def stored_needs(layout: Layout, family: str = "ice40") -> SignalNeeds:
    shapes = (layout.memories | layout.shapes).values()
    rams = sum(_rom(*shape, family)[0] for shape in shapes)
    luts = 380 + 12 * layout.model.bank.bits + layout.model.beat_bits
    return SignalNeeds(luts, luts + 120 * (family == "ice40"), rams, layout.interval)


def shortfall(needs: SignalNeeds, board: Board, reloadable: bool = False) -> str:
    """Why the board is too small, or nothing if it is not."""
    whole = Needs(needs.cells, needs.block_rams)
    return (with_loading(whole, WIDEST_WORD) if reloadable else whole).shortfall(board)


def check_room(needs: SignalNeeds, board: Board, engine: str, reloadable: bool = False) -> None:
    if reason := shortfall(needs, board, reloadable):
        other = "--engine stored, " if engine == "logic" else ""
        raise InputError(
            f"the {engine} engine does not fit {board.name} with this model: it {reason}. "
            f"Try {other}a larger board, or training with --board {board.name}"
        )


def logic_luts(plan: Plan) -> dict[str, int]:
    return {"all": logic_needs(plan, "ecp5").luts}


def logic_needs(plan: Plan, family: str) -> SignalNeeds:
    model = plan.model
    bank, even = model.bank, model.bank.bits + model.bank.bits % 2
    combs = [each.amount for each in bank.filters if each.operation < Operation.AVERAGE]
    luts = 50 + len(combs) * (bank.bits + 2 - bank.bits % 2)
    luts += (len(bank.filters) - len(combs)) * (2 * even + bank.bits)
    pairs = {each[:2] for each in bank.comparisons if each.reference != NO_REFERENCE}
    luts += 8 * len(pairs) + (2 * bank.bits + 3) * len({each for pair in pairs for each in pair})
    luts += sum(3 if each[:2] in pairs else 4 for each in bank.comparisons)
    luts += 2 * len(model.trees)
    columns = 1 if len(model.biases) == 2 else len(model.biases)
    luts += columns * (3 * len(model.trees) + 16 + 30 * (columns > 1))
    return SignalNeeds(
        luts, luts + (luts + sum(combs) * bank.bits) * (family == "ice40"), 0, bank.window
    )
