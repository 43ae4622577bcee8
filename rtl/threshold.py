"""Any core of two classes, with an input that moves its decision point."""

from dataclasses import dataclass, fields
from typing import Any

from myhdl import always, always_comb, block

from gatewood.models.decision import AnswerWord
from gatewood.models.scoring import Scoring
from gatewood.rtl.core import Core
from gatewood.rtl.lib.choice import answer_word, is_positive
from gatewood.rtl.lib.registers import connect
from gatewood.rtl.lib.signals import signed
from gatewood.rtl.lib.stream import Logic, Stream, Wire, named, unsigned

THRESHOLD_LUTS = 24
"""About what the threshold adds to a core whose score has 16 bits."""


@dataclass(frozen=True, kw_only=True)
class AdjustableCore(Core):
    """It has the timing of the core within, which gives the score."""

    model: Scoring
    scored: Core

    @property
    def counts_block_ram_apart(self) -> bool:  # type: ignore[override]
        return self.scored.counts_block_ram_apart

    @block
    def instantiate(
        self,
        clk: Wire,
        rst: Wire,
        s_axis: Stream,
        m_axis: Stream,
        threshold: Wire = None,
        **controls: Any,
    ) -> Logic:
        if threshold is None:
            return self.scored.instantiate(clk, rst, s_axis, m_axis, **controls)
        answers = Stream(len(m_axis.tdata))
        return (
            self.scored.instantiate(clk, rst, s_axis, answers, **controls),
            named("decide", at_threshold(clk, threshold, answers, m_axis, self.model.answer)),
        )

    def details(self) -> dict[str, Any]:
        return self.scored.details()


def with_threshold(core: Core) -> Core:
    """The core with a threshold, if its model asks for one."""
    if not (isinstance(core.model, Scoring) and core.model.decision.adjustable):
        return core
    plan = {field.name: getattr(core, field.name) for field in fields(Core)}
    plan["threshold_bits"] = core.model.answer.score_bits
    return AdjustableCore(**plan, scored=core)


@block
def at_threshold(
    clk: Wire, threshold: Wire, scored: Stream, m_axis: Stream, word: AnswerWord
) -> Logic:
    """Passes on two classes' answers within the clock, with class 1 for a score above `threshold`.

    `threshold` is `word.score_bits` of two's complement. It counts from the next clock, but not for
    an answer that is already on offer.
    """
    top, low = word.bits, word.bits - word.score_bits
    held, score, lead = signed(word.score_bits), signed(word.score_bits), signed(top - low + 1)
    winner, answer = unsigned(1), unsigned(len(m_axis.tdata))

    @always(clk.posedge)
    def follow() -> None:
        if m_axis.tready or not scored.tvalid:
            held.next = threshold.signed()

    @always_comb
    def split() -> None:
        score.next = scored.tdata[top:low].signed()

    @always_comb
    def subtract() -> None:
        lead.next = score - held

    return (
        follow,
        split,
        subtract,
        is_positive(lead, winner),
        answer_word(winner, lead, score, answer, word),
        connect(answer, m_axis.tdata),
        connect(scored.tvalid, m_axis.tvalid),
        connect(m_axis.tready, scored.tready),
    )
