"""The stored engine: a small fixed machine that steps through a model's tables in block RAM."""

from dataclasses import dataclass
from typing import Any

from myhdl import Constant, always, block, intbv

from gatewood.models.errors import InputError
from gatewood.models.signal.golden import SignalForest
from gatewood.rtl.core import Core, CoreOptions, Port
from gatewood.rtl.lib.arithmetic import requantise
from gatewood.rtl.lib.choice import choose, offer_answer
from gatewood.rtl.lib.memory import WritePort
from gatewood.rtl.lib.registers import connect
from gatewood.rtl.lib.signals import signed, widened
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, unsigned
from gatewood.rtl.signal.capacity import capacity_of, reloadable_layout
from gatewood.rtl.signal.counting import Forest, forest
from gatewood.rtl.signal.layout import Layout
from gatewood.rtl.signal.machine import Fetch, Results, machine
from gatewood.rtl.signal.size import check_room, stored_needs
from gatewood.rtl.tables import table_memory

PROMPT_CLOCKS = 32
"""A core that takes each beat within this states no interval for them."""


@dataclass(frozen=True, kw_only=True)
class StoredSignalCore(Core):
    model: SignalForest
    layout: Layout
    counts_block_ram_apart = True

    @block
    def instantiate(
        self, clk: Wire, rst: Wire, s_axis: Stream, m_axis: Stream, write: WritePort | None = None
    ) -> Logic:
        layout, word = self.layout, self.model.answer
        fetch, results, tables = Fetch(layout), Results(layout), Forest(layout)
        restart, reported, done = flag(), flag(), flag()
        total, answer = signed(layout.total_bits), unsigned(len(m_axis.tdata))

        shift = fetch.amount if layout.reloadable else Constant(intbv(self.model.shift)[7:])
        totals = clk, restart, reported, total, answer, done
        return (
            offer_answer(rst, answer, done, m_axis, restart),
            machine(clk, restart, s_axis, fetch, results, layout),
            forest(clk, restart, done, results, tables, reported, total, layout),
            choose(*totals, word) if word.classes else _quantity(*totals, shift, word.bits),
            [
                table_memory(clk, port.address, port.word, self.tables, name, write)
                for name, port in ({"program": fetch} | vars(tables)).items()
            ],
        )

    def details(self) -> dict[str, Any]:
        luts = stored_needs(self.layout, CoreOptions()).luts
        return {"engine": "stored", "planned_luts": {"machine": luts}}


@block
def _quantity(
    clk: Wire,
    restart: Wire,
    valid: Wire,
    total: Wire,
    answer: Wire,
    done: Wire,
    shift: Wire,
    bits: int,
) -> Logic:
    """`done` rises two clocks after `valid`, until `restart`. `total` must hold for as long."""
    code, scaled = unsigned(bits), flag()

    @always(clk.posedge)
    def follow() -> None:
        scaled.next = valid and not restart
        done.next = (done or scaled) and not restart

    return follow, requantise(clk, total, shift, code), connect(widened(code, len(answer)), answer)


def plan_core(model: SignalForest, options: CoreOptions) -> StoredSignalCore:
    if options.optimize:
        raise InputError("the stored engine has one pipeline; leave out --optimize")
    reloadable = options.reloadable or options.capacity is not None
    layout = reloadable_layout(model, options) if reloadable else Layout.of(model)
    check_room(stored_needs(layout, options), options.board, "stored", reloadable)
    return StoredSignalCore(
        model=model,
        input=Port.for_word(model.input_bits, model.beat_bits),
        output=Port.for_word(model.output_bits),
        latency=layout.latency,
        interval=layout.interval,
        beat_interval=layout.beat_interval if layout.beat_interval > PROMPT_CLOCKS else None,
        tables=layout.tables(),
        capacity=capacity_of(layout) if reloadable else None,
        layout=layout,
    )
