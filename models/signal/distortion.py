"""Varying windows as sensors, people and machines vary."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from gatewood.models.kernels import kernel

GAIN, SPEED, SLIP, TURN = 0.12, 0.03, 0.04, 0.15
WINDOWS_SEEN = 128
AXES, AXES_ALIKE = 3, 4
"""Three channels in a row may be a sensor's axes, if their swings are within such a factor."""


class Distortion(NamedTuple):
    """Each is a standard deviation."""

    gain: float = 0.0
    """Of the logarithm of all channels' gain. Each has half as much of its own."""
    speed: float = 0.0
    """Of its logarithm."""
    slip: float = 0.0
    """In time, as a share of the window."""
    turn: float = 0.0
    """In radians, about each axis of a sensor of three."""

    def __str__(self) -> str:
        sizes = {"gain": self.gain, "timing": self.speed, "direction": self.turn}
        varied = ", ".join(name for name, size in sizes.items() if size)
        return f"copies that vary in {varied}" if varied else "no distortion"

    def applied(self, windows: NDArray, offsets: NDArray, rng: np.random.Generator) -> NDArray:
        """The same type of integers, clipped to its range."""
        count, length, channels = windows.shape
        logs = rng.normal(size=(count, 1)) + rng.normal(size=(count, channels)) / 2
        mixing = np.exp(self.gain * logs)[..., None] * np.eye(channels)
        if self.turn:
            turns = Rotation.from_rotvec(rng.normal(0, self.turn, (count, AXES))).as_matrix()
            mixing = mixing @ np.kron(np.eye(channels // AXES), turns)
        speeds = rng.lognormal(0, self.speed, count)
        starts = (length * (rng.normal(0, self.slip, count) + (1 - speeds) / 2)).round()
        limits = np.iinfo(windows.dtype)
        return _resampled(windows, starts, speeds, mixing, offsets, limits.min, limits.max)


def distortions(windows: NDArray) -> list[Distortion]:
    """Those that may suit the channels, from the strongest to none.

    Timing varies only where a sample is like the next, since interpolation weakens other signals.
    """
    some = windows[:: 1 + len(windows) // WINDOWS_SEEN].astype(float)
    is_smooth = np.median(np.diff(some, axis=1).var(axis=1) - some.var(axis=1)) < 0
    swings, usual = some.std(axis=(0, 1)), Distortion(GAIN, SPEED * is_smooth, SLIP * is_smooth)
    sensors = swings.reshape(-1, AXES) if len(swings) % AXES == 0 else np.zeros((1, 1))
    has_axes = bool((sensors.max(axis=1) < AXES_ALIKE * sensors.min(axis=1)).all())
    return [usual._replace(turn=TURN)] * has_axes + [usual, Distortion()]


@kernel
def _resampled(
    windows: NDArray,
    starts: NDArray,
    speeds: NDArray,
    mixing: NDArray,
    offsets: NDArray,
    low: int,
    high: int,
) -> NDArray:
    """Past its ends a window is mirrored. Cubic interpolation keeps more treble than linear."""
    count, length, channels = windows.shape
    result, values, last = np.empty_like(windows), np.empty(channels), length - 1
    for row in range(count):
        window = windows[row]
        for time in range(length):
            place = max(0.0, last - abs(last - abs(starts[row] + speeds[row] * time)))
            at = int(place)
            part = place - at
            for channel in range(channels):
                a, b = float(window[max(at - 1, 0), channel]), float(window[at, channel])
                c = float(window[min(at + 1, last), channel])
                d = float(window[min(at + 2, last), channel])
                bend = 2 * a - 5 * b + 4 * c - d + part * (3 * (b - c) + d - a)
                values[channel] = b + part * (c - a + part * bend) / 2 - offsets[channel]
            for channel in range(channels):
                value = offsets[channel] + 0.5
                for source in range(channels):
                    value += values[source] * mixing[row, source, channel]
                result[row, time, channel] = min(max(np.floor(value), low), high)
    return result
