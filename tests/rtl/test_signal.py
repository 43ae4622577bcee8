"""Both signal engines against the golden model. With scores, any wrong count shows."""

import re
from dataclasses import replace

import numpy as np
import pytest
from linting import lint
from random_signals import random_signal_model, random_windows

from gatewood.boards.board import load_board
from gatewood.flows import simulate as flow
from gatewood.flows.simulate import MismatchError, simulate
from gatewood.flows.size import count_luts
from gatewood.models.errors import InputError
from gatewood.models.faults import search
from gatewood.models.signal.bank import MOST_DELAY, Channel, Operation
from gatewood.rtl.convert import write_verilog
from gatewood.rtl.core import CoreOptions, plan_core
from gatewood.rtl.export import TOP
from gatewood.rtl.link.loading import design_text
from gatewood.rtl.signal.size import needs
from gatewood.rtl.tables import Tables

ICESTICK, ICEBREAKER = (load_board(name) for name in ("icestick", "icebreaker"))


def with_bank(model, **changes):
    return replace(model, bank=replace(model.bank, **changes))


def with_long_delays(model):
    filters = (
        each._replace(amount=min(MOST_DELAY, 7 * each.amount))
        if each.operation < Operation.AVERAGE
        else each
        for each in model.bank.filters
    )
    return with_bank(model, filters=tuple(filters))


USUAL = random_signal_model(1, window=12).deciding(scores=True, unsure=9)
USUAL = with_bank(USUAL, channels=(Channel(-777, 2), Channel(1900, 3)))
BARE = with_bank(random_signal_model(words=("int8",), window=2), filters=(), comparisons=())
BARE = replace(BARE, trees=(), votes=(), biases=(-(10**8), 70, 70))
TWO_CLASSES = random_signal_model(2, ("int8",), window=5, filters=2, trees=20, classes=2)
CASES = {
    "stored": (USUAL, "stored"),
    "stored, with trees slower than filters": (TWO_CLASSES, "stored"),
    "stored, with no trees": (BARE, "stored"),
    "logic": (USUAL, "logic"),
    "logic, for a quantity, in strides": (
        random_signal_model(3, ("int8",), window=67, bits=9, filters=5, trees=5, classes=0),
        "logic",
    ),
    "logic, with no trees": (BARE, "logic"),
}


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    monkeypatch.setattr(flow, "CORE_CLOCKS", 30)
    monkeypatch.setattr(flow, "WINDOW_CLOCKS", {"icarus": 6000, "verilator": 0})
    monkeypatch.setattr(search, "SEARCH_WORK", 5e7)


def check(model, rows=6, **settings):
    windows = random_windows(model.source.words, model.bank.window, rows, np.random.default_rng(0))
    inputs = model.to_words(windows)
    assert not model.trees or len(np.unique(model.evaluate(inputs), axis=0)) > 1
    return simulate(model, inputs, **{"simulator": "icarus"} | settings)


@pytest.mark.parametrize("case", CASES)
def test_the_core_matches_in_exactly_its_stated_clocks(capfd, tmp_path, case):
    model, options = CASES[case][0], CoreOptions(engine=CASES[case][1])
    core = plan_core(model, options)
    source = write_verilog(core, TOP, tmp_path)
    assert capfd.readouterr().err == "", "MyHDL warned"
    assert lint(source) == ""
    summary = check(model, options=options, sources=[source])
    assert (summary["latency"], summary["interval"]) == (core.latency, core.interval)
    assert needs(model, options).interval == core.interval


def test_a_long_window_turns_the_memory_round_and_only_a_few_are_sent(caplog):
    model = with_long_delays(random_signal_model(4, ("int16",), 790, 24, filters=24, trees=24))
    assert plan_core(model).layout.memories["state"].depth == 768
    with caplog.at_level("INFO"):
        summary = check(model.deciding(scores=True), simulator=None)
    assert (summary["simulator"], summary["words"]["rows"]) == ("verilator", 2)
    assert "--rows 6 sends every row" in caplog.text
    assert re.search(r"--clocks \d+ sends all \d+ directed words and \d+ corner", caplog.text)


@pytest.mark.parametrize("engine", ["stored", "logic"])
def test_a_delay_that_is_off_by_one_is_caught(tmp_path, engine):
    number, comb = next(each for each in enumerate(USUAL.bank.filters) if each[1].operation < 2)
    filters = [*USUAL.bank.filters]
    filters[number] = comb._replace(amount=comb.amount + 1)
    faulty = plan_core(with_bank(USUAL, filters=tuple(filters)), CoreOptions(engine=engine))
    with pytest.raises(MismatchError, match="wrong answer"):
        check(replace(USUAL, engine=engine), sources=[write_verilog(faulty, TOP, tmp_path)])


def test_a_smaller_model_runs_in_a_build_among_what_the_first_one_left(tmp_path):
    first = random_signal_model(1, window=6, filters=20, trees=20, classes=0)
    second = replace(random_signal_model(2, window=6, filters=6, trees=6, classes=0), shift=3)
    second = with_bank(second, channels=(Channel(999, 2), Channel(1900, 4)))
    built = plan_core(first, CoreOptions(reloadable=True))
    options = CoreOptions(reloadable=True, capacity=built.capacity)
    loaded = plan_core(second, options)
    assert (loaded.latency, loaded.interval) == (built.latency, built.interval)
    tables = Tables(
        replace(old, content=new.content + old.content[len(new.content) :])
        for old, new in zip(built.tables, loaded.tables, strict=True)
    )
    source = write_verilog(replace(built, tables=tables), TOP, tmp_path)
    check(second, options=options, sources=[source])


def test_a_build_fills_its_board_and_refuses_what_it_cannot_hold():
    words = ("int16", "uint12") * 4
    model = random_signal_model(words=words, window=128, bits=24, filters=60, trees=60)
    built = plan_core(model, CoreOptions(reloadable=True, board=ICEBREAKER))
    assert built.capacity["trees"] > 200
    loading = CoreOptions(reloadable=True, capacity=built.capacity)
    assert len(design_text(built)) < 450
    with pytest.raises(InputError, match=r"it needs 7\d\d trees, and the build holds"):
        plan_core(random_signal_model(words=words, window=128, bits=24, trees=700), loading)
    with pytest.raises(InputError, match="needs 100 window samples, and the build has 128"):
        plan_core(with_bank(model, window=100), loading)
    with pytest.raises(InputError, match="its input is 8 int16, and the build's is mixed"):
        plan_core(random_signal_model(words=("int16",) * 8, window=128, bits=24), loading)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"engine": "flip"}, "no engine 'flip'; choose stored or logic"),
        ({"engine": "logic", "reloadable": True}, "add --engine stored"),
        ({"optimize": "clock"}, "leave out --optimize"),
        ({"board": ICESTICK}, r"stored engine does not fit icestick.* \d+ block RAMs"),
        ({"board": ICESTICK, "engine": "logic"}, "logic cells.*Try --engine stored"),
    ],
)
def test_what_cannot_be_built_is_refused(options, message):
    model = random_signal_model(window=100, bits=24, filters=200, trees=200)
    with pytest.raises(InputError, match=message):
        plan_core(model, CoreOptions(**options))


def test_the_stored_engine_is_never_larger_than_its_estimate():
    luts = count_luts(plan_core(USUAL))
    assert luts <= needs(USUAL, CoreOptions()).luts <= 1.15 * luts < 1000
