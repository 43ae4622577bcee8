"""The filters, comparisons and counts of `bank.py` and `golden.py`, on many windows at once."""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.kernels import kernel
from gatewood.models.signal.bank import LANES, MOST_STEPS, Operation
from gatewood.models.wide import at_least, ones

SUM, DIFFERENCE, AVERAGE, ENVELOPE = map(int, Operation)


@kernel
def scale(windows: NDArray, channels: NDArray, bits: int, blocks: NDArray) -> None:
    top = 2 ** (bits - 1)
    for channel, (offset, shift) in enumerate(channels):
        up, down = max(shift, 0), max(-shift, 0)
        for block in range(len(blocks)):
            rows, signal = windows[block * LANES : (block + 1) * LANES], blocks[block, channel]
            for time in range(len(signal)):
                for lane in range(len(rows)):
                    value = (np.int64(rows[lane, time, channel]) - offset) << up >> down
                    signal[time, lane] = min(max(value, -top), top - 1)


@kernel
def _filter(operation: int, a: NDArray, b: NDArray, amount: int, y: NDArray) -> None:
    """Each signal is flat, by time and lane. The casts keep numba from working in 64 bits."""
    shift = np.int32(amount & 31)
    if operation == AVERAGE:
        y[:LANES] = a[:LANES]
        for i in range(len(y) - LANES):
            y[i + LANES] = y[i] + (np.int32(a[i + LANES] - y[i]) >> shift)
    elif operation == ENVELOPE:
        for i in range(LANES):
            y[i] = max(a[i], ~a[i]) >> shift
        for i in range(len(y) - LANES):
            size = a[i + LANES] ^ a[i + LANES] >> 31
            y[i + LANES] = y[i] + (np.int32(size - y[i]) >> shift)
    else:
        y[: amount * LANES] = 0
        now, out = a[amount * LANES :], y[amount * LANES :]
        if operation == SUM:
            for i in range(len(out)):
                out[i] = np.int32(now[i] + b[i]) >> 1
        else:
            for i in range(len(out)):
                out[i] = np.int32(now[i] - b[i]) >> 1


@kernel
def _sample_block(
    block: NDArray,
    filters: NDArray,
    buffers: NDArray,
    taps: NDArray,
    first_step: int,
    stride: int,
    signals: NDArray,
    values: NDArray,
) -> None:
    """`values` is by tap, and then flat by lane and step."""
    channels, steps = len(block), block.shape[1] // stride
    for signal, buffer in enumerate(buffers):
        y = signals[buffer]
        if signal < channels:
            for i, value in enumerate(block[signal].reshape(-1)):
                y[i] = value
        else:
            operation, first, second, amount = filters[signal - channels]
            _filter(operation, signals[buffers[first]], signals[buffers[second]], amount, y)
        plain, logarithm = taps[signal]
        if plain or logarithm:
            taken = values[plain or logarithm]
            for step in range(steps):
                start = np.uint64((first_step + step * stride) * LANES)
                for lane in range(LANES):
                    taken[np.uint64(lane * MOST_STEPS + step)] = y[start + np.uint64(lane)]
            if logarithm:
                logarithms = values[logarithm]
                for i in range(len(taken)):
                    # A float's exponent and first three bits of fraction are just this logarithm.
                    logarithms[i] = (np.float32(max(taken[i], 1)).view(np.int32) >> 20) - 127 * 8


@kernel
def sample(
    blocks: NDArray, filters: NDArray, buffers: NDArray, taps: NDArray, first_step: int, stride: int
) -> NDArray:
    """By tap, row and step."""
    signals = np.empty((buffers.max() + 1, blocks.shape[2] * LANES), np.int32)
    values = np.zeros((len(blocks), taps.max() + 1, LANES * MOST_STEPS), np.int32)
    for index in range(len(blocks)):
        program = filters, buffers, taps, first_step, stride
        _sample_block(blocks[index], *program, signals, values[index])
    return values.transpose(1, 0, 2).copy().reshape(taps.max() + 1, -1, MOST_STEPS)


@kernel
def compare(
    blocks: NDArray,
    filters: NDArray,
    buffers: NDArray,
    taps: NDArray,
    first_step: int,
    stride: int,
    comparisons: NDArray,
) -> NDArray:
    signals = np.empty((buffers.max() + 1, blocks.shape[2] * LANES), np.int32)
    values = np.zeros((taps.max() + 1, LANES * MOST_STEPS), np.int32)
    results = np.empty((len(comparisons), len(blocks) * LANES), np.uint64)
    for index in range(len(blocks)):
        _sample_block(blocks[index], filters, buffers, taps, first_step, stride, signals, values)
        for row in range(len(comparisons)):
            left = comparisons[row, 0] * LANES * MOST_STEPS
            right, threshold = comparisons[row, 1] * LANES * MOST_STEPS, comparisons[row, 2]
            for lane in range(LANES):
                at = lane * MOST_STEPS
                word = at_least(values, left + at, right + at, threshold)
                results[row, np.uint64(index * LANES + lane)] = word
    return results


@kernel
def fire(results: NDArray, tree: NDArray, words: NDArray) -> None:
    """Bit s of a row's word is set if the tree fires at step s. `tree` is a row of `as_array`."""
    everywhere = ~np.uint64(0)
    words[:] = everywhere >> np.uint64(MOST_STEPS - tree[1]) & everywhere << np.uint64(tree[0])
    for slot in range(2, len(tree), 3):
        if tree[slot] >= 0:
            bits, lag = results[tree[slot]], np.uint64(tree[slot + 1])
            flip = np.uint64(tree[slot + 2] - 1)
            for row in range(len(words)):
                words[row] &= bits[row] << lag ^ flip


@kernel
def count(results: NDArray, trees: NDArray) -> NDArray:
    """By tree and row."""
    counts = np.empty((len(trees), results.shape[1]), np.float32)
    words = np.empty(results.shape[1], np.uint64)
    for index in range(len(trees)):
        fire(results, trees[index], words)
        out = counts[index]
        for row in range(len(words)):
            out[row] = np.int32(ones(words[row]))
    return counts
