"""What a signal's core takes, estimated before anything is built, as fitted to Yosys's results."""

from collections import Counter
from itertools import chain
from typing import NamedTuple

from gatewood.boards.board import Board
from gatewood.models.errors import InputError
from gatewood.models.scoring import with_scores
from gatewood.models.signal.bank import NO_REFERENCE, Operation
from gatewood.models.signal.golden import SignalForest
from gatewood.rtl.core import CoreOptions
from gatewood.rtl.lib.schedule import stage_period
from gatewood.rtl.lib.votes.layout import rom_blocks
from gatewood.rtl.lib.votes.size import adder_luts
from gatewood.rtl.needs import Needs
from gatewood.rtl.reloading import with_loading
from gatewood.rtl.signal.layout import Layout
from gatewood.rtl.signal.plan import Plan, longest_delays

ENGINES = ("stored", "logic")
WIDEST_WORD = 32
MACHINE_LUTS, LUTS_A_BIT, WRITE_LUTS = 262, 7, 30
BARE_CELLS, WRITE_CELLS, PACE_CELLS = 44, 50, 40
CONTROL_LUTS, SLOT_LUTS = 20, 3


class SignalNeeds(NamedTuple):
    luts: int
    """LUT4 + 2 x CCU2C on an ECP5, with the memories in block RAM."""
    cells: int
    """The logic cells on the board, or with none on an UP5K, beyond those of the least link."""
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
    if engine_of(model, options) == "logic":
        return logic_needs(Plan.of(model, stage_period(options)), options)
    return stored_needs(Layout.of(model), options)


def shortfall(needs: SignalNeeds, board: Board, reloadable: bool = False) -> str:
    """Why the board is too small, or nothing if it is not."""
    whole = Needs(needs.cells, needs.block_rams)
    return (with_loading(whole, WIDEST_WORD) if reloadable else whole).shortfall(board)


def check_room(needs: SignalNeeds, board: Board | None, engine: str, reloadable: bool) -> None:
    if board and (reason := shortfall(needs, board, reloadable)):
        other = "--engine stored, " if engine == "logic" else "no --reloadable, " * reloadable
        raise InputError(
            f"the {engine} engine does not fit {board.name} with this model: it {reason}. "
            f"Try {other}a larger board, or training with --board {board.name}"
        )


def stored_needs(layout: Layout, options: CoreOptions) -> SignalNeeds:
    model, family, machine = layout.model, _family(options), _machine_luts(layout)
    cells = machine + _bank_luts(layout, family) + _link_cells(model, options)
    if family == "ice40":
        cells += BARE_CELLS + layout.sizes.scaler_bits + model.bank.bits + 2 * layout.target_bits
        cells += layout.total_bits * (1 if model.answer.is_plain else 4)
        cells += layout.reloadable * WRITE_CELLS
    shapes = (layout.memories | layout.shapes).values()
    rams = sum(rom_blocks(*shape, family)[0] for shape in shapes)
    return SignalNeeds(machine + _bank_luts(layout, "ecp5"), cells, rams, layout.interval)


def _family(options: CoreOptions) -> str:
    return options.board.family if options.board else "ice40"


def _link_cells(model: SignalForest, options: CoreOptions) -> int:
    """A link gathers a beat in registers, and paces it."""
    has_link = options.board is not None and not options.sensor and options.link != "none"
    return has_link * (model.beat_bits + PACE_CELLS)


def _machine_luts(layout: Layout) -> int:
    model, scaler, total = layout.model, layout.sizes.scaler_bits, layout.total_bits
    words, answer = model.source.words, model.answer
    luts = MACHINE_LUTS + (LUTS_A_BIT + layout.shift_bits) * model.bank.bits
    luts += 4 * layout.address_bits + 2 * total
    luts += (len(words) - 1) * max(word.bits for word in words) + model.bank.stride.bit_length()
    luts += layout.doubles * (scaler + model.bank.bits) + layout.has_offsets * adder_luts(scaler)
    if not answer.is_plain:
        luts += total * ((1 if answer.classes == 2 else 4) + bool(answer.unsure))
    if layout.reloadable:
        luts += WRITE_LUTS + 4 * total * (not answer.classes)
    return luts + answer.index_bits


def _bank_luts(layout: Layout, family: str) -> int:
    """A deep memory is several banks, between which each bit is chosen, and each has an enable."""
    shapes = (layout.memories | layout.shapes).values()
    return sum((3 * rom_blocks(*each, family)[1] // 4) * (each.width + 2) for each in shapes)


def logic_luts(plan: Plan) -> dict[str, int]:
    """By part."""
    bank, bits = plan.model.bank, plan.model.bank.bits
    filters = {
        Operation.SUM: adder_luts(bits + 1),
        Operation.DIFFERENCE: adder_luts(bits + 1),
        Operation.AVERAGE: adder_luts(bits + 1) + adder_luts(bits) + bits,
        Operation.ENVELOPE: adder_luts(bits) + adder_luts(bits - 1) + bits - 1,
    }
    ratios = sum(reference != NO_REFERENCE for _, reference in plan.thresholds)
    logarithms = plan.logarithms.luts + ratios * adder_luts(plan.logarithm_bits + 1)
    voting = Counter(map(plan.voting.netlist.part_of, plan.voting.wires))
    totals = sum(map(adder_luts, plan.total_bits))
    return {
        "control": CONTROL_LUTS + bank.stride.bit_length() + SLOT_LUTS * plan.slots,
        "filters": plan.scaling.luts + sum(filters[each.operation] for each in bank.filters),
        "comparisons": logarithms + plan.comparing.luts,
        "trees": voting["tree"],
        "votes": voting["vote"] + totals + plan.answering.luts,
    }


def logic_needs(plan: Plan, options: CoreOptions) -> SignalNeeds:
    luts = sum(logic_luts(plan).values())
    cells = luts + _link_cells(plan.model, options)
    cells += _bare_flip_flops(plan) if _family(options) == "ice40" else 0
    return SignalNeeds(luts, cells, 0, plan.model.bank.window)


def _bare_flip_flops(plan: Plan) -> int:
    """On iCE40 one with no LUT before it takes a cell, and so does a subtrahend's bit."""
    bank, clocks = plan.model.bank, plan.clocks
    delays = longest_delays(bank)
    words = sum(delays.values()) + sum(each.operation != Operation.SUM for each in bank.filters)
    words += sum(abs(clocks[each.first] - clocks[each.second]) for each in bank.filters)
    compared = {*chain(*plan.thresholds)} - {NO_REFERENCE}
    words += sum(plan.operand_clock - clocks[signal] for signal in compared)
    literals = sorted(each for tree in plan.model.trees for each in tree.literals)
    history = sum({comparison: lag for comparison, lag, _ in literals}.values())
    pipelines = plan.scaling, plan.logarithms, plan.comparing, plan.voting, plan.answering
    stages = sum(len(stage.registered) for each in pipelines for stage in each.stages)
    flags = bank.steps + 4 * plan.answer_clock + max([0, *delays.values()]) + sum(clocks)
    answers = 2 * sum(plan.total_bits) + plan.slots * plan.model.output_bits
    return words * bank.bits + history + stages + flags + answers
