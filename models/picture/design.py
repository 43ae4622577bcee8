"""What is settled before trees are sought: planes, window, regions and distortions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewood.models.picture.distortion import Distortion
from gatewood.models.picture.golden import Literal, Region, tap
from gatewood.models.picture.planes import EDGES, Channel, Plane, Planes

USUAL_CELLS, MOST_CELLS, FEWEST_CELLS = 1600, 5000, 190
"""Larger pictures are averaged in blocks. Training slows in step with the cells."""
SHORTEST_SIDE, SMALLEST_WINDOW, LARGEST_WINDOW = 4, 3, 14
WINDOW_SHARE, EDGE_WINDOW_SHARE = 0.36, 0.25
"""Of a picture's side. Levels alone say less in a small window than edges do."""
MOST_WINDOW_BITS = 450
"""A window is not widened past this. With more, a large forest does not route on an iCE40."""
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
            cuts = (
                np.linspace(side - 1 + self.planes.has_edges, end, STRIPS + 1).round().astype(int)
            )
            spans.append(list(combinations(np.unique(cuts).tolist(), 2)))
        return [Region(*lines, *columns) for lines, columns in product(*spans)]


class Designer:
    """Makes designs whose thresholds suit a sample of the pictures."""

    def __init__(self, sample: NDArray[np.uint8]) -> None:
        self._sample = sample

    def bare(self, block: int) -> Planes:
        _, height, width, bands = self._sample.shape
        return Planes(height=height, width=width, colour=bands == 3, block=block)

    def blocks(self) -> list[int]:
        """The usual one first."""
        grids = [self.bare(2**power) for power in range(8)]
        cells = {
            grid.block: grid.lines * grid.columns
            for grid in grids
            if min(grid.lines, grid.columns) >= SHORTEST_SIDE
        }
        usual = next((block for block in cells if cells[block] <= USUAL_CELLS), max(cells))
        others = usual // 2, usual * 2
        return [usual, *(b for b in others if FEWEST_CELLS <= cells.get(b, 0) <= MOST_CELLS)]

    def designs(self, block: int) -> list[Design]:
        """One for each choice of planes, the cheapest first."""
        linear = self.bare(block)
        logarithmic, channels = replace(linear, tones=LOGARITHMIC), self._channels(linear)
        grey, middle = channels["grey"], _levels("grey", channels["grey"], 1)
        hues: list[list[Plane]] = [[]]
        if linear.colour:
            hues.append(_levels("red", channels["red"], 2) + _levels("blue", channels["blue"], 2))
        greys = [
            (linear, middle),
            (linear, _levels("grey", grey, 2)),
            (linear, _ground(grey) + middle + _edges(channels)),
            (logarithmic, _edges(self._channels(logarithmic))),
        ]
        return [
            _design(replace(base, planes=tuple(dict.fromkeys(planes + hue))))
            for hue, (base, planes) in product(hues, greys)
        ]

    def _channels(self, planes: Planes) -> dict[Channel, NDArray]:
        return planes.channels(planes.cells(self._sample).transpose(1, 2, 3, 0), EDGES)


def _design(planes: Planes) -> Design:
    share = EDGE_WINDOW_SHARE if planes.has_edges else WINDOW_SHARE
    window = _window(share * (planes.lines * planes.columns) ** 0.5)
    return Design(planes, window, Distortion(smooth=not planes.has_edges))


def other_windows(design: Design) -> Iterator[Design]:
    smaller, larger = (replace(design, window=_window(design.window * by)) for by in (0.65, 1.35))
    yield smaller
    if len(larger.literals) <= MOST_WINDOW_BITS:
        yield larger


def other_edges(design: Design) -> Iterator[Design]:
    for factor in (0.5, 2) if design.planes.has_edges else ():
        old = design.planes.planes
        others = [plane for plane in old if plane.channel not in EDGES]
        steps = _steps(factor * max(plane.threshold for plane in old if plane not in others))
        yield replace(design, planes=replace(design.planes, planes=(*others, *steps)))


def other_distortions(design: Design) -> Iterator[Design]:
    changes: list[dict[str, Any]] = [{"mirror": True}, {"shift": 0}, {"warp": 0}, {"light": 0}]
    for change in changes:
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
    return [Plane(way, threshold) for way in sorted(EDGES) for threshold in (step, -step)]


def _cheap(threshold: float, slack: float) -> int:
    """A comparison need not read the low bits of a round number."""
    unit = 2 ** int(np.log2(max(1, slack)))
    return int(np.clip(unit * np.floor(threshold / unit + 0.5), -255, 255))
