"""Answers with a score, an unsure bit and a threshold, from each engine that gives them."""

import re
from itertools import product

import numpy as np
import pytest
import random_models
import random_pictures
from linting import lint
from myhdl import Simulation, delay, instance
from random_networks import random_map, random_network

from gatewood.flows.simulate import MismatchError, simulate
from gatewood.models.decision import AnswerWord
from gatewood.models.encoding import words
from gatewood.models.errors import InputError
from gatewood.models.faults import search
from gatewood.models.scoring import with_scores
from gatewood.rtl.core import CoreOptions, plan_core
from gatewood.rtl.export import write_rtl
from gatewood.rtl.lib.stream import Stream, flag, unsigned
from gatewood.rtl.threshold import at_threshold

OPTIONS = CoreOptions(scores=True), CoreOptions(adjustable_threshold=True)
PICTURE = {"height": 6, "width": 6, "window": 2, "trees": 12}
MODELS = {
    "forest of two": random_models.random_forest(6, classes=2, trees=30),
    "forest of five": random_models.random_forest(3, classes=5),
    "network of two": random_network(1, classes=2),
    "network of three": random_network(2, hidden=()),
    "picture of two": random_pictures.random_forest(1, **PICTURE, classes=2, lanes=1),
    "picture of five": random_pictures.random_forest(2, **PICTURE, classes=5, lanes=3),
}


@pytest.fixture(autouse=True)
def short_search(monkeypatch):
    monkeypatch.setattr(search, "SEARCH_WORK", search.SEARCH_WORK / 100)


def some_words(model):
    return words.random_words(40, model.input_bits, np.random.default_rng(0))


def check(model, options, **given):
    simulate(model, some_words(model), options=options, clocks=500, **given)


def sometimes_unsure(model):
    scored = with_scores(model)
    leads = np.abs(scored.answer.unpack(scored.evaluate(some_words(model))).score)
    return model.deciding(unsure=int(np.median(np.unique(leads))) + 1)


@pytest.mark.parametrize("name", MODELS)
def test_each_engine_gives_the_golden_score_and_doubt(name, tmp_path):
    model, options = sometimes_unsure(MODELS[name]), OPTIONS[name.endswith("two")]
    manifest = write_rtl(model, tmp_path, options)
    assert list(manifest["answer_fields"]) == ["class", "unsure", "score"]
    assert 0 < model.answer.unpack(model.evaluate(some_words(model))).unsure.mean() < 1
    source = tmp_path / manifest["sources"][0]
    check(model, options, simulator="icarus", sources=[source])
    assert lint(source) == ""
    assert bool(re.search(r"input .*threshold", source.read_text())) == options.adjustable_threshold


@pytest.mark.parametrize("name", ["network of three", "picture of two"])
def test_the_vhdl_gives_them_too(name, debian_program):
    debian_program("ghdl")
    check(sometimes_unsure(MODELS[name]), OPTIONS[name.endswith("two")], simulator="ghdl")


@pytest.mark.parametrize("name", ["forest of five", "network of two"])
def test_doubt_needs_no_score_in_the_answer(name):
    model = sometimes_unsure(MODELS[name])
    assert model.output_bits == model.target.width + 1
    check(model, CoreOptions(optimize="latency"), simulator="icarus")


def test_a_score_that_is_one_off_is_caught_though_no_class_changes(tmp_path):
    forest = MODELS["forest of two"].shifted(np.array([0, 1000]))
    wrong = write_rtl(forest.shifted(np.array([0, 1])), tmp_path, OPTIONS[0])
    with pytest.raises(MismatchError):
        check(forest, OPTIONS[0], simulator="icarus", sources=[tmp_path / wrong["sources"][0]])


def test_a_new_threshold_decides_every_answer_but_one_that_is_on_offer():
    word = AnswerWord(classes=2, index_bits=1, unsure=3, score_bits=16)
    clk, threshold, scored, decided = flag(), unsigned(16), Stream(24), Stream(24)
    ends, seen = [-(2**15), -3, -1, 0, 2, 2**15 - 1], []

    def tick():
        for level in (True, False):
            clk.next = level
            yield delay(1)

    @instance
    def bench():
        for score, limit in product(ends, ends):
            given = word.of_totals(np.array([[0, score]]))
            threshold.next, scored.tvalid.next = limit % 2**16, False
            yield from tick()
            scored.tdata.next, scored.tvalid.next = words.to_ints(given)[0], True
            threshold.next = 77
            yield from tick()
            seen.append([int(decided.tdata)] == words.to_ints(word.at_threshold(given, limit)))

    Simulation(bench, at_threshold(clk, threshold, scored, decided, word)).run(quiet=1)
    assert seen == [True] * len(ends) ** 2


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (random_map(0), OPTIONS[0], "kohonen model are not classes"),
        (random_network(0, classes=0), OPTIONS[0], "mlp model are not classes"),
        (MODELS["forest of five"], OPTIONS[1], "only a model of two classes"),
    ],
)
def test_a_model_that_has_none_is_refused(model, options, message):
    with pytest.raises(InputError, match=message):
        plan_core(model, options)
