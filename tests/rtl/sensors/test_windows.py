"""The windowing block in MyHDL's own simulator, before a stand-in for a core."""

import random
from itertools import pairwise

import pytest
from myhdl import Simulation, StopSimulation, delay

from gatewood.rtl.lib.stream import Stream, flag
from gatewood.rtl.sensors.windows import Samples, Windows, windows


def play(window, hop, clocks, arrives, is_ready, gaps=(), latency=5):
    """Sample n has the value n. Gives the windows that were answered, and the losses."""
    plan = Windows(window=window, hop=hop, bits=16, depth=32, in_flight=latency + 4)
    clk, rst, answered, core_rst, lost = (flag() for _ in range(5))
    samples, beats = Samples(16), Stream(16)
    answers, losses, after_gap = [], [], []

    def drive():
        count, frame, working = 0, [], []
        for clock in range(clocks):
            rst.next = clock < 2
            samples.gap.next = clock in gaps
            samples.tvalid.next = is_new = clock >= 2 and arrives(clock)
            samples.tdata.next = count
            beats.tready.next = is_ready(clock)
            answered.next = is_due = bool(working) and working[0][0] <= clock
            after_gap.extend([count] * (clock in gaps))
            count += is_new
            yield delay(1)
            if is_due:
                answers.append(working.pop(0)[1])
            if core_rst:
                assert not working, "a whole window's answer was thrown away"
                frame = []
            elif beats.tvalid and beats.tready:
                frame.append(int(beats.tdata))
                if len(frame) == window:
                    working.append((clock + latency, frame))
                    frame = []
            losses.extend([clock] * bool(lost))
            clk.next = True
            yield delay(1)
            clk.next = False
        raise StopSimulation

    block = windows(clk, rst, samples, beats, answered, core_rst, lost, plan)
    Simulation(block, drive()).run(quiet=True)
    assert all(frame == list(range(frame[0], frame[0] + window)) for frame in answers)
    return [frame[0] for frame in answers], losses, after_gap


def by_chance(chance, seed):
    rng = random.Random(seed)
    return lambda clock: rng.random() < chance


@pytest.mark.parametrize(("window", "hop"), [(8, 4), (8, 8), (5, 13), (1, 1), (2, 1), (60, 50)])
def test_every_window_comes_whole_and_in_order(window, hop):
    starts, losses, _ = play(window, hop, 1500, by_chance(0.2, 0), by_chance(0.7, 1))
    assert len(starts) >= 4 and starts == list(range(0, hop * len(starts), hop))
    assert not losses


def test_it_takes_a_sample_at_every_clock():
    starts, losses, _ = play(8, 8, 300, lambda _: True, lambda _: True)
    assert starts == list(range(0, 288, 8)) and not losses


@pytest.mark.parametrize(("window", "hop"), [(8, 2), (2, 1), (1, 1), (24, 4), (6, 9)])
def test_a_core_that_falls_behind_is_told_of_and_gets_no_broken_window(window, hop):
    rng = random.Random(2)
    starts, losses, _ = play(
        window, hop, 2000, by_chance(0.5, 0), lambda clock: clock % 300 > 90 and rng.random() < 0.8
    )
    jumps = sum(b - a != hop for a, b in pairwise(starts))
    assert 0 < jumps <= len(losses)


def test_a_gap_starts_the_windows_anew_with_the_next_sample():
    gaps = range(100, 1400, 131)
    starts, losses, after_gap = play(8, 3, 1600, by_chance(0.3, 3), lambda _: True, gaps, 12)
    assert losses == [gap + 1 for gap in gaps]
    assert set(after_gap) <= set(starts)
    assert not any(start < first < start + 8 for start in starts for first in after_gap)
