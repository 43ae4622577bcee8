"""From a picture's pixels to the planes of bits that its trees read.

A *batch* is an array of pixels by band, line, column and picture. With the pictures last, each step
works on long rows, whatever a picture's size.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewood.models.sliding.trees import BLOCK, joined, packed

Batch = NDArray[np.uint8]
Channel = Literal["grey", "across", "down", "red", "blue"]
"""`grey` is the pixel, or of colours (red + 2 green + blue) // 4. `across` and `down` are its tone
less that of the cell to its left, and above it. `red` and `blue` are those bands less green."""
EDGES: set[Channel] = {"across", "down"}


class Plane(NamedTuple):
    """One bit for each cell: whether a channel is at least a threshold."""

    channel: Channel
    threshold: int


@dataclass(frozen=True, kw_only=True)
class Planes:
    height: int
    width: int
    colour: bool = False
    block: int = 1
    """A cell is the mean, rounded down, of a square of pixels with this side: a power of two.
    Pixels at the right and the bottom that fill no square are dropped."""
    tones: tuple[int, ...] = ()
    """The tone of each grey level, from 0 to 255. If there are none, it is the level itself."""
    planes: tuple[Plane, ...] = ()

    @property
    def bands(self) -> int:
        return 3 if self.colour else 1

    @property
    def lines(self) -> int:
        return self.height // self.block

    @property
    def columns(self) -> int:
        return self.width // self.block

    @property
    def has_edges(self) -> bool:
        return any(plane.channel in EDGES for plane in self.planes)

    def cells(self, pictures: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """By picture, band, line and column, from pictures whose bytes are in a file's order."""
        pixels = pictures.reshape(-1, self.height, self.width, self.bands).transpose(0, 3, 1, 2)
        if (block := self.block) == 1:
            return pixels
        pixels = pixels[:, :, : self.lines * block, : self.columns * block]
        sums = sum(pixels[:, :, line::block].astype(np.uint32) for line in range(block))
        sums = sum(np.asarray(sums)[..., column::block] for column in range(block))
        return (np.asarray(sums) // block**2).astype(np.uint8)

    def channels(self, batch: Batch, names: set[Channel]) -> dict[Channel, NDArray]:
        """Where a cell has no neighbour, its difference is 0. No tree may read that."""
        channels: dict[Channel, NDArray] = {"grey": batch[0]}
        if self.colour:
            red, green, blue = batch.astype(np.int16)
            grey = ((red + 2 * green + blue) >> 2).astype(np.uint8)
            channels = {"grey": grey, "red": red - green, "blue": blue - green}
        if names & EDGES:
            grey = channels["grey"]
            tone = np.array(self.tones, np.int16).take(grey) if self.tones else grey
            across, down = np.zeros((2, *grey.shape), np.int16)
            np.subtract(tone[:, 1:], tone[:, :-1], out=across[:, 1:], dtype=np.int16)
            np.subtract(tone[1:], tone[:-1], out=down[1:], dtype=np.int16)
            channels |= {"across": across, "down": down}
        return channels

    def thresholded(self, batch: Batch) -> Iterator[NDArray[np.bool_]]:
        """Each plane, by line, column and picture."""
        channels = self.channels(batch, {plane.channel for plane in self.planes})
        return (channels[name] >= threshold for name, threshold in self.planes)

    def bits(self, batch: Batch) -> NDArray[np.uint64]:
        """As `Trees` read them, with a row for each plane, line and column."""
        return joined(list(map(packed, self.thresholded(batch))), axis=1)


def as_batch(cells: NDArray[np.uint8]) -> Batch:
    """Black pictures fill it up to whole blocks."""
    batch = np.zeros((*cells.shape[1:], -(-max(1, len(cells)) // BLOCK) * BLOCK), np.uint8)
    batch[..., : len(cells)] = cells.transpose(1, 2, 3, 0)
    return batch
