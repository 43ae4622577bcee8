"""What is settled before trees are sought: planes, window, regions and distortions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product

import numpy as np
from numpy.typing import NDArray

from gatewood.models.picture.distortion import Distortion
from gatewood.models.picture.golden import Literal, Region, tap
from gatewood.models.picture.planes import Channel, Plane, Planes

USUAL_CELLS, MOST_CELLS, FEWEST_CELLS = 1600, 5000, 190
"""Larger pictures are averaged in blocks. Training slows in step with the cells."""
WINDOW_SHARE, SMALLEST_WINDOW, LARGEST_WINDOW = 0.3, 3, 14
STRIPS = 6
"""The positions are cut into so many strips each way. A region is any rectangle of them."""
EDGE_SHARE = 0.3
"""About this share of neighbours differ by enough to be an edge."""
GROUND_SHARE = 0.25
"""A level that so many cells have is a plain ground."""
LOGARITHMIC = tuple(
    np.rint(255 * np.log1p(np.arange(256) / 8) / np.log1p(255 / 8)).astype(int).tolist()
)
"""With these tones, an edge is the same in dim light and in bright."""


@dataclass(frozen=True)
class Design:
    planes: Planes
    window: int
    distortion: Distortion

    def __str__(self) -> str:
        planes, (height, width) = self.planes, self.sides
        tests = ", ".join(f"{channel} >= {threshold}" for channel, threshold in planes.planes)
        means = f"means of {planes.block} x {planes.block} pixels; " * (planes.block > 1)
        tests += " of logarithms" * bool(planes.tones)
        return f"{means}planes {tests}; a window of {height} x {width}; {self.distortion}"

    @property
    def has_edges(self) -> bool:
        return any(plane.channel in ("across", "down") for plane in self.planes.planes)

    @property
    def sides(self) -> tuple[int, int]:
        """The window's height and width."""
        height, width = (
            min(self.window, side * 5 // 8) for side in (self.planes.lines, self.planes.columns)
        )
        return height, width

    @cached_property
    def literals(self) -> dict[int, Literal]:
        """By their taps."""
        places = product(range(len(self.planes.planes)), *map(range, self.sides))
        literals = [Literal(plane, up, left, 1) for plane, up, left in places]
        return {tap(literal, self.planes)[0]: literal for literal in literals}

    @cached_property
    def regions(self) -> list[Region]:
        spans = []
        for side, end in zip(self.sides, (self.planes.lines, self.planes.columns), strict=True):
            cuts = np.linspace(side - 1 + self.has_edges, end, STRIPS + 1).round().astype(int)
            spans.append(list(combinations(np.unique(cuts).tolist(), 2)))
        return [Region(*lines, *columns) for lines, columns in product(*spans)]


class Designer:
    """Makes designs whose thresholds suit a sample of the pictures."""

    def __init__(self, sample: NDArray[np.uint8]) -> None:
        _, height, width, bands = sample.shape
        self.sample, self.bare = sample, Planes(height=height, width=width, colour=bands == 3)

    def blocks(self) -> list[int]:
        """The usual one first."""
        planes = [replace(self.bare, block=2**power) for power in range(8)]
        cells = {
            each.block: each.lines * each.columns
            for each in planes
            if min(each.lines, each.columns) >= 4
        }
        usual = next((block for block in cells if cells[block] <= USUAL_CELLS), max(cells))
        return [usual] + [
            block
            for block in (usual // 2, usual * 2)
            if FEWEST_CELLS <= cells.get(block, 0) <= MOST_CELLS
        ]

    def plain_and_edged(self, block: int) -> Iterator[Design]:
        """From the cheapest to the dearest."""
        planes = replace(self.bare, block=block)
        channels = self._channels(planes)
        grey = channels["grey"]
        middle = _levels("grey", grey, 1)
        hues: list[list[Plane]] = [[]]
        if planes.colour:
            hues.append(_levels("red", channels["red"], 2) + _levels("blue", channels["blue"], 2))
        compressed = replace(planes, tones=LOGARITHMIC)
        side = (planes.lines * planes.columns) ** 0.5
        for hue, (base, tests) in product(
            hues,
            [
                (planes, middle),
                (planes, _levels("grey", grey, 2)),
                (planes, _ground(grey) + middle + _edges(channels)),
                (compressed, _edges(self._channels(compressed))),
            ],
        ):
            design = Design(
                replace(base, planes=tuple(dict.fromkeys(tests + hue))), 0, Distortion()
            )
            # One plane needs a wider view than several do.
            window = WINDOW_SHARE * side * (0.85 if design.has_edges else 1.2)
            distortion = Distortion(smooth=not design.has_edges)
            yield replace(design, window=_window(window), distortion=distortion)

    def _channels(self, planes: Planes) -> dict[Channel, NDArray]:
        return planes.channels(planes.cells(self.sample).transpose(1, 2, 3, 0), {"across"})


def other_windows(design: Design) -> Iterator[Design]:
    return (replace(design, window=_window(design.window * factor)) for factor in (0.65, 1.35))


def other_edges(design: Design) -> Iterator[Design]:
    for factor in (0.5, 2) if design.has_edges else ():
        old = design.planes.planes
        others = [plane for plane in old if plane.channel not in ("across", "down")]
        steps = _steps(factor * max(plane.threshold for plane in old if plane not in others))
        yield replace(design, planes=replace(design.planes, planes=(*others, *steps)))


def other_distortions(design: Design) -> Iterator[Design]:
    for change in ({"mirror": True}, {"shift": 0}, {"warp": 0}, {"light": 0}):
        yield replace(design, distortion=design.distortion._replace(**change))


def _window(side: float) -> int:
    return int(np.clip(round(side), SMALLEST_WINDOW, LARGEST_WINDOW))


def _levels(channel: Channel, values: NDArray, count: int) -> list[Plane]:
    """The cuts between `count` + 1 clusters, by Lloyd's rule."""
    levels, shares = np.unique_counts(values)
    low, high = np.quantile(values, [0.002, 0.998])
    cuts = np.linspace(low, high, count + 2)[1:-1]
    for _ in range(20):
        clusters = np.searchsorted(cuts, levels, "right")
        sizes = np.bincount(clusters, shares, count + 1)
        if sizes.all():
            means = np.bincount(clusters, shares * levels.astype(float)) / sizes
            cuts = (means[1:] + means[:-1]) / 2
    return [Plane(channel, _cheap(cut, values.std() / 4)) for cut in cuts]


def _ground(grey: NDArray) -> list[Plane]:
    """The outline against a plain ground, or else a dark level."""
    counts = np.bincount(grey.ravel())
    ground, margin = counts.argmax(), grey.std() / 6
    if counts[ground] < GROUND_SHARE * grey.size:
        return _levels("grey", grey, 3)[:1]
    return [Plane("grey", _cheap(ground + 0.5 + margin * np.sign(grey.mean() - ground), margin))]


def _edges(channels: dict[Channel, NDArray]) -> list[Plane]:
    sizes = np.abs([channels["across"][1:, 1:], channels["down"][1:, 1:]])
    # Against a plain ground, few neighbours differ at all.
    return _steps(max(np.quantile(sizes, 1 - EDGE_SHARE), sizes.mean() / 2))


def _steps(size: float) -> list[Plane]:
    """Rises and falls, each way."""
    step = int(np.clip(_cheap(size, size / 3), 1, 192))
    ways: tuple[Channel, ...] = "across", "down"
    return [Plane(way, threshold) for way in ways for threshold in (step, -step)]


def _cheap(threshold: float, slack: float) -> int:
    """A comparison need not read the low bits of a round number."""
    unit = 2 ** int(np.log2(max(1, slack)))
    return int(np.clip(unit * np.floor(threshold / unit + 0.5), -255, 255))
