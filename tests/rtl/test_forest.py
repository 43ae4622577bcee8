"""The forest's generator on shapes that training seldom gives, and the files that it writes."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from linting import lint
from random_models import random_forest

from gatewood.boards.board import load_board
from gatewood.flows.simulate import simulate
from gatewood.models.encoding import words
from gatewood.models.errors import InputError
from gatewood.models.forest.golden import Gate, Vote
from gatewood.rtl.core import CoreOptions, plan_core
from gatewood.rtl.export import write_rtl


def with_constant_trees(forest):
    first = len(forest.literals) + len(forest.gates)
    gates = Gate(0b11, (0,)), Gate(0, (0, 1))
    votes = Vote(first, 1, 2), Vote(first, 2, -1), Vote(first + 1, 0, -4)
    return replace(forest, gates=forest.gates + gates, votes=forest.votes + votes)


def without_votes_for(candidate, forest):
    votes = tuple(vote for vote in forest.votes if vote.candidate != candidate)
    biases = tuple(1 if c == candidate else bias for c, bias in enumerate(forest.biases))
    return replace(forest, votes=votes, biases=biases)


SHAPES = {
    "one tree": random_forest(5, classes=2, trees=1),
    "constant trees": with_constant_trees(random_forest(2)),
    "a class with no votes": without_votes_for(2, random_forest(3)),
    "no votes at all": replace(random_forest(4), votes=(), biases=(0, 1, 1, -2)),
    "two classes": random_forest(6, classes=2, trees=30),
    "wide fields": random_forest(7, classes=3, fields=3, width=9),
    "one input bit": random_forest(8, classes=3, fields=1, width=1),
    "100 classes": random_forest(9, classes=100, trees=120),
}


def some_words(forest):
    return words.random_words(100, forest.input_bits, np.random.default_rng(0))


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_matches_its_golden_model_and_is_lint_clean(shape, tmp_path):
    forest = SHAPES[shape]
    source = tmp_path / write_rtl(forest, tmp_path)["sources"][0]
    summary = simulate(forest, some_words(forest), simulator="icarus", sources=[source])
    assert summary["words"]["rows"] == 100
    assert lint(source) == ""


def test_the_shapes_give_varied_answers():
    for shape in "one tree", "a class with no votes", "two classes", "100 classes":
        forest = SHAPES[shape]
        assert len(np.unique(forest.evaluate(some_words(forest)))) > 1, shape


@pytest.mark.parametrize("simulator", ["icarus", "verilator"])
def test_a_core_optimised_for_latency_answers_in_one_clock(simulator):
    forest, options = random_forest(10, classes=10, trees=60), CoreOptions(optimize="latency")
    simulate(forest, some_words(forest), simulator=simulator, options=options)
    assert plan_core(forest, options).latency == 1 < plan_core(forest).latency


def test_no_block_waits_on_one_bit_of_a_vector(tmp_path):
    """Icarus can miss a glitch on such a bit, and then gives a wrong answer now and then."""
    write_rtl(random_forest(10, classes=5, trees=90), tmp_path, CoreOptions(optimize="latency"))
    waits = re.findall(r"always @\((.*)\)", (tmp_path / "gatewood_core.v").read_text())
    assert len(waits) > 10
    assert not [signals for signals in waits if "[" in signals]


def test_corner_cases_hold_ties():
    forest = random_forest(11)
    cases = forest.corner_cases(np.random.default_rng(0))
    scores = np.sort(forest.scores(words.to_fields(cases["ties"], forest.encoder.widths).T), axis=0)
    assert (scores[-1] == scores[-2]).all()


def test_the_manifest_and_vectors_describe_the_core(tmp_path):
    forest = random_forest(12, fields=5)
    codes = np.array([[1, 2, 3, 4, 5], [15, 0, 0, 0, 9]])
    write_rtl(forest, tmp_path, vectors=words.from_fields(codes, forest.encoder.widths))
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    assert (manifest["input_bits"], manifest["output_bits"]) == (24, 8)
    assert (manifest["input_beats"], manifest["output_beats"]) == (1, 1)
    assert manifest["classes"] == [0, 1, 2, 3]
    assert [(field["position"], field["width"]) for field in manifest["fields"]] == [
        (4 * index, 4) for index in range(5)
    ]
    assert (tmp_path / "inputs.hex").read_text() == "054321\n09000f\n"
    expected = [int(line, 16) for line in (tmp_path / "expected.hex").read_text().split()]
    assert expected == forest.predict(codes).tolist()
    assert f"module {manifest['top']} " in (tmp_path / manifest["sources"][0]).read_text()


def test_the_same_model_gives_the_same_verilog(tmp_path):
    for folder in "ab":
        write_rtl(random_forest(13), tmp_path / folder)
    first, second = ((tmp_path / folder / "gatewood_core.v").read_text() for folder in "ab")
    assert first == second


@pytest.mark.parametrize("options", [CoreOptions(engine="flip"), CoreOptions(optimize="area")])
def test_options_that_do_not_apply_are_refused(options):
    with pytest.raises(InputError):
        plan_core(random_forest(0), options)


@pytest.mark.parametrize(
    "options",
    [CoreOptions(), CoreOptions(optimize="latency"), CoreOptions(board=load_board("icebreaker"))],
)
@pytest.mark.parametrize(("classes", "trees"), [(4, 12), (10, 45)])
def test_the_verilog_is_short_and_its_names_say_what_they_are(tmp_path, options, classes, trees):
    forest = random_forest(0, classes, trees)
    luts = sum(write_rtl(forest, tmp_path, options)["planned_luts"].values())
    text = (tmp_path / "gatewood_core.v").read_text()
    names = re.findall(r"^(?:wire|reg) (?:\[.*?\] )?(\w+)", text, re.MULTILINE)
    assert len(text) <= 350 * luts
    assert max(map(len, names)) <= 20
    drivers = {re.sub(r"\d*_out", "", name) for name in names if name.endswith("_out")}
    # A few votes are added up in gates alone, and so are more for latency.
    adders = {"vote_add"} if trees > 12 and not options.optimize else set()
    assert drivers == {"literal", "tree", "vote", "argmax"} | adders
