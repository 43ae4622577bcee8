from dataclasses import replace
from fractions import Fraction
from itertools import product
from math import erfc, log, sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from random_memories import random_cues, random_memory, restless_memory, surest_memory

from gatewood.models.hopfield.answers import FORMS, Status
from gatewood.models.hopfield.golden import Hopfield
from gatewood.models.hopfield.patterns import hebb, random_patterns, with_noise
from gatewood.models.hopfield.thresholds import Thresholds
from gatewood.models.modelfile import fingerprint, load_model, save_model

in_turn_memories = st.builds(
    random_memory,
    seed=st.integers(0, 1000),
    units=st.integers(2, 19),
    form=st.sampled_from(FORMS),
    patterns=st.integers(1, 6),
    bits=st.integers(2, 8),
    shuffled=st.booleans(),
    synchronous=st.booleans(),
    max_steps=st.sampled_from([1, 2, 32]),
)
surest_memories = st.builds(
    surest_memory,
    seed=st.integers(0, 1000),
    units=st.integers(2, 19),
    bits=st.integers(2, 8),
    levels=st.sampled_from([4, 8, 16]),
    max_steps=st.sampled_from([1, 4]),
)
memories = in_turn_memories | surest_memories


def plain_field(memory, state, unit):
    if memory.form != "dense":
        return (hebb(memory.patterns) if memory.form == "hebb" else memory.weights)[unit] @ state
    overlaps = np.delete(memory.patterns, unit, 1) @ np.delete(state, unit)
    return memory.patterns[overlaps == overlaps.max(), unit].sum()


def plain_recall(memory, cue):
    """The definition, with nothing kept between one update and the next."""
    cue = cue.astype(int)
    filled = [cue[i] or (1 if plain_field(memory, cue, i) > 0 else -1) for i in range(len(cue))]
    states = [np.array(filled)]
    while True:
        new = states[-1].copy()
        for unit in memory.order or range(len(cue)):
            field = plain_field(memory, states[-1] if memory.synchronous else new, unit)
            new[unit] = np.sign(field) or new[unit]
        if (new == states[-1]).all():
            return states, Status.CONVERGED
        if len(states) > 1 and (new == states[-2]).all():
            return states, Status.CYCLE
        if len(states) > memory.max_steps:
            return states, Status.LIMIT
        states.append(new)


def plain_flips(memory, state):
    """The definition of the surest-first order, less its limit. It changes `state`."""
    spacing, levels = memory.thresholds
    doubtful = memory.weights @ state * state < spacing * max(1, levels // 8)
    phases = [(spacing * level, doubtful) for level in reversed(range(levels))] + [(0, True)]
    for threshold, allowed in phases:
        while len(sure := np.flatnonzero((memory.weights @ state * state < -threshold) & allowed)):
            state[sure[0]] *= -1
            yield sure[0]


def hebb_memory(count, units, seed=0):
    rng = np.random.default_rng(seed)
    return Hopfield(patterns=random_patterns(count, units, rng), form="hebb")


@given(surest_memories)
def test_the_surest_units_flip_first(memory):
    cues = random_cues(memory, 12)
    recall, limit = memory.recall(cues), memory.max_steps * memory.units
    for index, cue in enumerate(cues):
        state = np.where(cue, cue, np.where(memory.weights @ cue > 0, 1, -1))
        states = [state.copy()]
        flipped = [states.append(state.copy()) or unit for unit in plain_flips(memory, state)]
        flips, trace = min(len(flipped), limit), memory.trace(cue)
        assert trace.flipped.tolist() == flipped[:limit]
        assert np.array_equal(trace.states, [*states[: flips : memory.units], states[flips]])
        assert np.array_equal(recall.states[index], states[flips])
        assert recall.steps[index] == len(trace.states) - 1
        assert recall.status[index] == (Status.LIMIT if len(flipped) > limit else Status.CONVERGED)


def test_a_step_of_the_surest_is_as_many_flips_as_units():
    memory, cues = restless_memory(), np.array(list(product([-1, 1], repeat=6)))
    short, long = memory.recall(cues), replace(memory, max_steps=2).recall(cues)
    assert {6, 7} <= set(long.flips)
    assert np.array_equal(short.flips, long.flips.clip(max=6))
    assert np.array_equal(short.status == Status.LIMIT, long.steps == 2)
    cue = cues[long.flips.argmax()]
    assert np.array_equal(memory.trace(cue).states[0], cue), "a unit flips twice in this step"


def test_the_corner_cases_tell_wrong_thresholds():
    memory = surest_memory(0, 40)
    words = memory.corner_cases(np.random.default_rng(0))["decided by the thresholds"]
    spacing, levels = memory.thresholds
    for wrong in [None, Thresholds(2 * spacing, levels), Thresholds(spacing, levels - 1)]:
        assert (replace(memory, thresholds=wrong).evaluate(words) != memory.evaluate(words)).any()


@given(in_turn_memories)
def test_recall_and_trace_follow_the_definition(memory):
    cues = random_cues(memory, 12)
    recall = memory.recall(cues)
    for index, cue in enumerate(cues):
        states, status = plain_recall(memory, cue)
        equal = np.flatnonzero((memory.patterns == states[-1]).all(axis=1))
        assert recall.states[index].tolist() == states[-1].tolist()
        assert (recall.status[index], recall.steps[index]) == (status, len(states) - 1)
        assert recall.pattern[index] == [*equal, -1][0]
        assert np.array_equal(memory.trace(cue).states, states)


@given(memories)
def test_words_carry_the_same_answers(memory):
    cues = random_cues(memory, 12)
    recall, outputs = memory.recall(cues), memory.evaluate(memory.cue_words(cues))
    assert np.array_equal(memory.decode(outputs), recall.states > 0)
    records = memory.records(outputs)
    assert [each["status"] for each in records] == [str(Status(code)) for code in recall.status]
    assert [each["pattern"] for each in records] == [None if i < 0 else i for i in recall.pattern]


@given(memories)
def test_energy_falls_at_every_flip(memory):
    memory = replace(memory, synchronous=False)
    cues = random_cues(memory, 8)
    for cue, flips in zip(cues, memory.recall(cues).flips, strict=True):
        energies = memory.trace(cue).energies
        assert len(energies) == flips + 1
        assert (np.diff(energies) < 0).all()


@given(memories)
def test_energies_are_the_textbook_ones(memory):
    def energy(state):
        if memory.form != "dense":
            return -sum(state[i] * plain_field(memory, state, i) for i in range(len(state))) / 2
        base, distances = len(memory.patterns) + 1, (memory.patterns != state).sum(axis=1)
        return -log(sum(Fraction(1, base ** int(distance)) for distance in distances), base)

    trace = memory.trace(random_cues(memory, 1)[0])
    expected = [energy(state.astype(int)) for state in trace.states]
    assert trace.energies[[0, -1]] == pytest.approx([expected[0], expected[-1]])
    if memory.synchronous:
        assert trace.energies == pytest.approx(expected)


@given(memories)
def test_the_file_gives_the_same_memory(tmp_path_factory, memory):
    path = tmp_path_factory.mktemp("memory") / "model"
    save_model(memory, path)
    inputs, loaded = memory.cue_words(random_cues(memory, 20)), load_model(path)
    assert fingerprint(loaded) == fingerprint(memory)
    assert np.array_equal(loaded.evaluate(inputs), memory.evaluate(inputs))


def test_the_file_format_stays_as_released():
    content = {
        "form": "matrix",
        "rule": "given",
        "update": "asynchronous",
        "order": [2, 0, 1],
        "max_steps": 5,
        "picture_shape": [1, 3],
        "columns": ["a", "b", "c"],
        "patterns": ["110"],
        "weights": [[], [3], [-1, -2]],
    }
    memory = Hopfield.from_json(content)
    assert memory.weights.tolist() == [[0, 3, -1], [3, 0, -2], [-1, -2, 0]]
    assert memory.to_json() == content
    inputs = memory.cue_words(np.array([[1, 0, -1]]))
    assert inputs.tolist() == [[0b10_01_00]]
    assert memory.evaluate(inputs).tolist() == [[0b110, 0]]


def test_a_zero_field_keeps_the_state_and_fills_in_low():
    memory = replace(random_memory(0, 3), weights=np.zeros((3, 3), int))
    cues = np.array(list(product([-1, 0, 1], repeat=3)))
    recall = memory.recall(cues)
    assert np.array_equal(recall.states, np.where(cues == 0, -1, cues))
    assert not recall.flips.any()


@pytest.mark.parametrize("units", [256, 257, 300])
def test_the_largest_field_does_not_overflow(units):
    memory = replace(random_memory(0, units), weights=-128 * (1 - np.eye(units, dtype=int)))
    for cue in np.outer([1, -1], np.ones(units, int)):
        assert np.array_equal(memory.recall(cue[None]).states[0], plain_recall(memory, cue)[0][-1])


def test_a_two_cycle_is_reported_and_only_synchronous_recall_has_it():
    memory = Hopfield(patterns=np.array([[1, 1]]), form="hebb", synchronous=True)
    cue = np.array([[1, -1]])
    assert memory.recall(cue).status == [Status.CYCLE]
    assert replace(memory, synchronous=False).recall(cue).status == [Status.CONVERGED]


def test_one_pattern_attracts_nearer_cues_and_its_inverse_farther_ones():
    memory, rng = hebb_memory(1, 41), np.random.default_rng(0)
    for flips in [*range(20), *range(22, 42)]:
        states = memory.recall(with_noise(memory.patterns.repeat(10, 0), flips, rng)).states
        assert (states == memory.patterns * (1 if flips < 20 else -1)).all()


def test_hebb_leaves_one_bit_in_a_hundred_unstable_at_the_textbook_load():
    units, count = 1000, 185
    memory = replace(hebb_memory(count, units), synchronous=True, max_steps=1)
    theory = erfc(sqrt(units / (2 * count))) / 2
    assert theory == pytest.approx(0.01, rel=0.01)
    assert memory.recall(memory.patterns).flips.mean() / units == pytest.approx(theory, rel=0.08)


def test_hebb_collapses_past_its_capacity():
    def overlap(load):
        memory = hebb_memory(int(load * 1000), 1000)
        return (memory.recall(memory.patterns[:20]).states * memory.patterns[:20]).mean()

    assert overlap(0.12) > 0.97
    assert overlap(0.2) < 0.6


def test_hebb_holds_patterns_exactly_up_to_the_textbook_counts():
    def exact(count, seed):
        memory = hebb_memory(int(count), 512, seed)
        return np.mean(memory.recall(memory.patterns).flips == 0)

    assert all(exact(512 / (4 * log(512)), seed) == 1 for seed in range(5))
    assert 0.85 < np.mean([exact(512 / (2 * log(512)), seed) for seed in range(5)]) < 1


def test_a_dense_memory_has_no_spurious_state():
    memory = random_memory(0, 10, "dense", patterns=40, max_steps=10)
    recall = memory.recall(np.array(list(product([-1, 1], repeat=10))))
    assert (recall.status == Status.CONVERGED).all()
    assert (recall.pattern >= 0).all()


def test_the_score_asks_for_the_nearest_pattern():
    patterns = np.array([[1, 1, 1, 1], [1, 1, -1, -1]])
    memory = Hopfield(patterns=patterns, weights=1 - np.eye(4, dtype=int))
    cues = np.array([[1, 1, 1, -1], [1, 1, 0, -1], [-1, -1, -1, -1], [1, 1, 1, 1]])
    assert memory.recall(cues).pattern.tolist() == [0, 0, -1, 0]
    score = memory.score_cues(cues)
    assert (score["accuracy"], score["stored"], score["converged"]) == (0.5, 0.75, 1)
