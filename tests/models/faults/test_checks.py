"""Fault simulation against models with the faults in them, and the search against enumeration."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from random_memories import random_memory
from random_models import random_forest
from random_networks import random_map, random_network

from gatewood.models.encoding.targets import Quantity
from gatewood.models.encoding.words import from_ints, random_words, to_bits, to_fields
from gatewood.models.faults import dense
from gatewood.models.faults.checks import Coverage, directed_checks
from gatewood.models.forest.golden import Gate, Vote


@pytest.fixture
def benchmark(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "benchmarks")
    return import_module("faults")


def shown_by(faults, words):
    """A row for each word and a column for each fault."""
    shown = np.zeros((len(words), faults.count // 8 + 1), np.uint8)
    faults.simulate(to_fields(words, faults.widths), np.arange(faults.count), shown)
    return to_bits(shown, faults.count).astype(bool)


def assert_simulation_is_exact(model, plant):
    rng = np.random.default_rng(0)
    faults, words = model.faults(rng), random_words(150, model.input_bits, rng)
    answers = model.evaluate(words)
    wrong = [(plant(model, fault).evaluate(words) != answers).any(1) for fault in faults.listed]
    assert np.any(wrong)
    np.testing.assert_array_equal(shown_by(faults, words), np.transpose(wrong))
    caught = faults.caught(to_fields(words, faults.widths))
    np.testing.assert_array_equal(caught, np.any(wrong, axis=1))


def with_shared_gates(forest):
    """Paths that part and meet again, a gate that reads a signal twice, and a literal's vote."""
    first, end = len(forest.literals), len(forest.literals) + len(forest.gates)
    gates = Gate(0x6, (first, 0)), Gate(0x96, (end, first, 1)), Gate(0xD1, (end + 1, end, end))
    votes = Vote(end + 2, 0, 3), Vote(end, 1, -2), Vote(0, 1, 2)
    return replace(forest, gates=forest.gates + gates, votes=forest.votes + votes)


@pytest.mark.parametrize(
    "forest",
    [
        random_forest(0, trees=8, fields=3),
        random_forest(1, classes=2, trees=6, fields=3),
        with_shared_gates(random_forest(2, trees=5, fields=2)),
        replace(random_forest(3, 1, 5, 2), biases=(100,), target=Quantity(8, 0.0, 1.0)),
    ],
    ids=["four classes", "two classes", "shared gates", "a quantity"],
)
def test_a_forests_fault_shows_just_where_the_faulty_forest_is_wrong(forest, benchmark):
    assert_simulation_is_exact(forest, benchmark.planted)


def with_wrong_weight(model, fault):
    index, unit, source, factor = fault
    layer = model.layers[index]
    weights, biases = layer.weights.copy(), layer.biases.copy()
    if source < 0:
        biases[unit] += factor
    else:
        weights[unit, source] = int(weights[unit, source]) + factor // 2
    changes = (weights ^ layer.weights).view(np.uint8), biases ^ layer.biases
    assert sum(np.bitwise_count(change).sum() for change in changes) == 1
    layers = list(model.layers)
    layers[index] = layer._replace(weights=weights, biases=biases)
    return replace(model, layers=tuple(layers))


@pytest.mark.parametrize(
    "model",
    [
        random_network(0, fields=3, hidden=(4,), ramps=4),
        random_network(1, fields=3, hidden=(3, 4)),
        random_network(2, fields=3, hidden=(3,), classes=0),
        random_map(3, grid=(2, 3)),
    ],
    ids=["ramps", "deep", "a quantity", "a map"],
)
def test_a_wrong_bit_shows_just_where_the_faulty_network_is_wrong(model):
    assert_simulation_is_exact(model, with_wrong_weight)


@pytest.mark.parametrize("seed", range(4))
def test_the_words_catch_what_any_word_would_and_the_best_come_first(seed):
    forest = random_forest(seed, trees=20, fields=4)
    checks = directed_checks(forest)
    coverage = checks.coverage(checks.directed)
    possible = checks.coverage(from_ints(range(2**16), 16))
    assert possible.faults > possible.caught == possible.visible >= coverage.caught
    assert coverage.caught >= 0.99 * possible.caught

    gains = np.diff(np.logical_or.accumulate(shown_by(checks.faults, checks.directed)).sum(1))
    assert gains[-1] > 0 and (np.diff(gains) <= 0).all()
    noise = random_words(len(checks.directed), 16, np.random.default_rng(0))
    assert checks.coverage(noise).caught < 0.9 * coverage.caught
    np.testing.assert_array_equal(directed_checks(forest).words, checks.words)


@pytest.mark.parametrize(
    "model",
    [random_network(0), random_map(0), random_memory(0, 6), random_memory(0, 12, "hebb")],
    ids=["network", "map", "matrix", "patterns"],
)
def test_weights_are_caught_better_than_by_as_many_random_words(model):
    checks = directed_checks(model)
    noise = random_words(len(checks.directed), model.input_bits, np.random.default_rng(0))
    assert checks.coverage(checks.directed).caught > checks.coverage(noise).caught


def test_each_of_a_memorys_faults_is_another_bit_of_one_weight():
    memory = random_memory(0, units=4, bits=3)
    faults = memory.faults(np.random.default_rng(0))
    changes = [faults.faulty(fault).weights ^ memory.weights for fault in range(faults.count)]
    assert len({change.tobytes() for change in changes}) == faults.total == 6 * 3
    assert all(np.bitwise_count(change & 7).sum() == 2 for change in changes)


def test_a_sample_is_judged_on_faults_drawn_afresh(monkeypatch):
    network = random_network(0)
    monkeypatch.setattr(dense, "MOST_FAULTS", 100)
    checks, aimed_at = directed_checks(network), network.faults(np.random.default_rng(0))
    coverage = checks.coverage(checks.directed)
    assert (coverage.simulated, coverage.visible) == (100, None)
    assert coverage.caught < aimed_at.caught(to_fields(checks.directed, aimed_at.widths)).sum()
    assert f"of a random 100 of the model's {coverage.faults} " in str(coverage)


def test_a_constant_forest_has_words_too():
    checks = directed_checks(replace(random_forest(0, 2), literals=(), gates=(), votes=()))
    assert len(checks.words) and checks.coverage(checks.words).faults == 4


def test_a_wide_fields_codes_are_not_all_listed():
    forest = random_forest(14, classes=3, fields=2, width=32)
    checks = directed_checks(forest)
    assert checks.faults.total < 2000 and len(checks.directed)


def test_the_share_of_all_faults_comes_first_and_none_is_rounded_up():
    said = str(Coverage(30_000, 30_000, 20_000, 19_999))
    assert "19,999 of the model's 30,000 single faults (66.6%). That is 99.9% of the 20,000" in said


def test_the_words_catch_what_many_other_words_show(benchmark):
    """The benchmark's claim, on a forest with too many inputs to try them all."""
    forest, rng = (
        random_forest(5, classes=6, trees=60, fields=12, width=6),
        np.random.default_rng(0),
    )
    checks = directed_checks(forest)
    visible = benchmark.shown(checks.faults, random_words(500, forest.input_bits, rng), 100_000)
    directed, noise = (
        checks.faults.caught(to_fields(words, checks.faults.widths))[visible].mean()
        for words in (checks.directed, random_words(len(checks.directed), forest.input_bits, rng))
    )
    assert len(checks.directed) <= 2000 and directed >= 0.99 and noise < 0.8
