"""Holding a plan to its budget, with numbers in place of models and of synthesis."""

from types import SimpleNamespace

from gatewood import CoreOptions
from gatewood.kinds import allowance
from gatewood.kinds.settings import Budget


def test_a_plan_that_synthesis_finds_too_low_is_trimmed_by_a_little_more(monkeypatch):
    monkeypatch.setattr(allowance, "counted_luts", lambda planned, _: planned + 30)
    room = allowance.Allowance(Budget(1000), CoreOptions(), lambda n, _: SimpleNamespace(luts=n))
    assert room.confirmed(990, trim=lambda: room.luts) == (966, "996")
