"""The core of a stored forest, and how much it holds."""

from dataclasses import dataclass
from itertools import takewhile
from math import ceil, inf
from typing import Any

from myhdl import always, block

from gatewood.boards.board import Board
from gatewood.models.encoding.ranges import USUAL_WIDTH
from gatewood.models.errors import InputError
from gatewood.models.forest.golden import Forest
from gatewood.rtl.core import Core, CoreOptions, Port
from gatewood.rtl.lib.choice import CHOICE_CLOCKS, choose, offer_answer
from gatewood.rtl.lib.memory import WritePort
from gatewood.rtl.lib.signals import index_bits
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, unsigned
from gatewood.rtl.needs import Needs, block_rams
from gatewood.rtl.reloading import (
    ANSWER_SIZES,
    SPARE,
    answer_needs,
    depth_for,
    depths,
    with_loading,
)
from gatewood.rtl.stored.instructions import Sizes
from gatewood.rtl.stored.machine import Machine, machine
from gatewood.rtl.stored.program import compile_forest
from gatewood.rtl.tables import Capacity, Table, Tables, check_fit, table_memory

USUAL_INSTRUCTIONS = 4096
"""A larger board holds more only for a forest that needs them: each may cost a clock."""
INSTRUCTIONS_WITHOUT_A_BOARD = 3072
"""What an UP5K holds."""
USUAL_SHARE = 0.9
"""Of those, the most that one forest takes, since another of its budget may be a little longer."""
USUAL_INPUT_BITS = 768
"""A forest reads only a few bits of each column of a table that is wider than this."""
WIDEST_BEAT = 192
"""In one beat, the link brings a word while the last is worked on. But each bit takes a LUT."""
LEAST_SIGNALS = 2048
"""With the input's bits. They fill one block RAM of an iCE40."""
CLASS_TOTAL_BITS, QUANTITY_TOTAL_BITS = 15, 25
"""The first holds 4,096 of the largest votes that training gives, and the second any quantity."""
SENSOR_BLOCK_RAMS = 2
"""A sensor's program, samples and text have one each, and the link's is then free."""
CELLS, CELLS_PER_BEAT_BIT = 450, 3
"""Of a packed iCE40 design. The link and the core each hold a beat, and one picks its bits."""


@dataclass(frozen=True, kw_only=True)
class StoredCore(Core):
    model: Forest
    sizes: Sizes
    counts_block_ram_apart = True

    @block
    def instantiate(
        self, clk: Wire, rst: Wire, s_axis: Stream, m_axis: Stream, write: WritePort | None = None
    ) -> Logic:
        parts, restart, done = Machine(self.sizes), flag(), flag()
        answer, word = unsigned(len(m_axis.tdata)), self.model.answer

        totals = clk, restart, parts.reported, parts.total, answer, done
        return (
            offer_answer(rst, answer, done, m_axis, restart),
            table_memory(clk, parts.address, parts.word, self.tables, "program", write),
            machine(clk, restart, s_axis, parts, self.sizes),
            choose(*totals, word) if word.classes else _lone_total(*totals),
        )

    def details(self) -> dict[str, Any]:
        return {"engine": "stored", "instructions": len(self.tables[0].content)}


@block
def _lone_total(
    clk: Wire, restart: Wire, valid: Wire, total: Wire, answer: Wire, done: Wire
) -> Logic:
    """Holds a quantity from the clock after `valid` until `restart`."""
    sign = len(total) - 1

    @always(clk.posedge)
    def hold() -> None:
        done.next = (done or valid) and not restart
        if valid:
            answer.next = total[sign:]

    return hold


def is_chosen(options: CoreOptions) -> bool:
    """A forest can be reloaded in no other engine."""
    if options.engine:
        return options.engine == "stored"
    return options.reloadable or options.capacity is not None


def check_options(options: CoreOptions) -> None:
    if options.optimize:
        raise InputError("the stored engine has one pipeline; leave out --optimize")


def plan_core(forest: Forest, options: CoreOptions) -> StoredCore:
    check_options(options)
    program = compile_forest(forest)
    capacity = options.capacity or _capacity(forest, _default_sizes(forest, options))
    check_fit(_capacity(forest, program.needs), capacity, exact=ANSWER_SIZES)
    sizes = Sizes(**{name: int(capacity[name]) for name in Sizes._fields})
    words = tuple(sizes.word(each, forest.input_bits) for each in program.instructions)
    port = Port.for_word(sizes.input_bits, sizes.beat_bits)
    latency = port.bits + sizes.instructions + CHOICE_CLOCKS + 1
    return StoredCore(
        model=forest,
        input=port,
        output=Port.for_word(forest.output_bits if sizes.classes else sizes.total_bits - 1),
        latency=latency,
        interval=(port.beats - 1) * (port.bits + 1) + latency + 1,
        tables=Tables([Table("program", sizes.word_bits, sizes.instructions, words)]),
        capacity=capacity,
        sizes=sizes,
    )


def _capacity(forest: Forest, sizes: Sizes) -> Capacity:
    return {"engine": "stored", **sizes._asdict(), **answer_needs(forest.answer)}


def _default_sizes(forest: Forest, options: CoreOptions) -> Sizes:
    """Room for any forest that training gives for the board, or else for little more than this."""
    needed, board = compile_forest(forest).needs.instructions, options.board
    for spare in True, False:
        sizes = _sizes(forest, options, spare)
        most = _most_instructions(sizes, options)
        if needed <= most:
            is_usual = needed <= USUAL_SHARE * _usual(board)
            depth = int(min(most, _usual(board) if is_usual else depth_for(SPARE * needed)))
            # The multiplexers of a deep program leave no LUTs for a wide beat.
            in_bytes = depth > USUAL_INSTRUCTIONS and not forest.encoder.is_raw
            return sizes._replace(instructions=depth, beat_bits=8 if in_bytes else sizes.beat_bits)
    assert board
    reason = f"needs {needed:,} instructions, and there is room for {most:,}"
    if not most:
        reason = _shortfall(sizes, needed, options)
    raise InputError(
        f"this forest does not fit {board.name}: it {reason}. "
        "Train it again with --board and --engine stored, or choose a larger board"
    )


def room_for(forest: Forest, options: CoreOptions, usual: bool) -> tuple[int, float]:
    """The instructions that the forest takes, and the most that fit, or that are `usual` too."""
    needed = compile_forest(forest).needs.instructions
    if options.capacity:
        check_fit({"engine": "stored"}, options.capacity)
        return needed, int(options.capacity["instructions"])
    most = _most_instructions(_sizes(forest, options, spare=True), options)
    return needed, min(most, USUAL_SHARE * _usual(options.board)) if usual else most


def _usual(board: Board | None) -> int:
    return USUAL_INSTRUCTIONS if board else INSTRUCTIONS_WITHOUT_A_BOARD


def _sizes(forest: Forest, options: CoreOptions, spare: bool) -> Sizes:
    """All but the instructions."""
    needs, encoder = compile_forest(forest).needs, forest.encoder
    input_bits, field_bits = needs.input_bits, max(USUAL_WIDTH, needs.field_bits)
    if spare and not encoder.is_raw:
        whole = min(USUAL_WIDTH * len(encoder.columns), USUAL_INPUT_BITS)
        input_bits = max(whole, ceil(SPARE * input_bits))
        field_bits = max(field_bits, needs.field_bits + 2)
    input_bits += -input_bits % 8
    signals = max(LEAST_SIGNALS, input_bits + ceil(needs.signals * (SPARE if spare else 1)))
    total_bits = max(CLASS_TOTAL_BITS, needs.total_bits + 2 * spare)
    sizes = needs._replace(
        input_bits=input_bits,
        signals=2 ** index_bits(signals) - input_bits,
        field_bits=field_bits,
        total_bits=total_bits if needs.classes else QUANTITY_TOTAL_BITS,
    )
    one_beat = sizes._replace(beat_bits=input_bits)
    is_cheap = input_bits <= WIDEST_BEAT and _most_instructions(one_beat, options)
    return one_beat if encoder.is_raw or is_cheap else sizes


def _most_instructions(sizes: Sizes, options: CoreOptions) -> float:
    if options.board is None:
        return inf
    return max(takewhile(lambda each: not _shortfall(sizes, each, options), depths()), default=0)


def _shortfall(sizes: Sizes, instructions: int, options: CoreOptions) -> str:
    board, width = options.board, sizes._replace(instructions=instructions).word_bits
    assert board
    rams = block_rams(instructions, width, board) + 2 * block_rams(2**sizes.signal_bits, 1, board)
    # Two totals lie in registers.
    rams += block_rams(2**sizes.class_bits, sizes.total_bits, board) * (sizes.classes > 2)
    rams += SENSOR_BLOCK_RAMS * bool(options.sensor)
    cells = CELLS + CELLS_PER_BEAT_BIT * sizes.beat_bits
    return with_loading(Needs(cells, rams), width).shortfall(board)
