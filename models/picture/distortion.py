"""Endless new pictures from those given: each is moved, bent and lit a little differently."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from gatewood.models.picture.distortion_kernels import GROUP, resample
from gatewood.models.picture.planes import Batch
from gatewood.models.sliding.trees import BLOCK

# Standard deviations at a strength of one, where a picture reaches from -1 to 1.
SHIFT = 0.07
WARP = 0.1
"""Of each entry of the matrix that turns, stretches and shears."""
BEND = 0.06
GAIN = 0.2
GRAIN = 0.15
"""Of each cell's own gain. It roughens an outline, but would pass for a texture."""


class Distortion(NamedTuple):
    """The strength of each kind."""

    shift: float = 1
    warp: float = 1
    light: float = 1
    mirror: bool = False
    smooth: bool = True
    """Whether a cell is a blend of four. That keeps an outline even, but blurs a texture."""

    def __str__(self) -> str:
        kinds = {
            "moved": self.shift,
            "bent": self.warp,
            "relit": self.light,
            "mirrored": self.mirror,
        }
        return f"copies that are {', '.join(name for name in kinds if kinds[name])}"

    @property
    def total(self) -> float:
        return self.shift + self.warp + self.light

    def scaled(self, strength: float) -> "Distortion":
        return self._replace(**{kind: strength * getattr(self, kind) for kind in self._fields[:3]})

    def draw(
        self, blocks: int, cells: int, rng: np.random.Generator
    ) -> Iterator[Callable[[Batch], Batch]]:
        """A function for each block of pictures."""
        shape = blocks, BLOCK // GROUP
        # Some pictures stay nearly as they are.
        strengths = rng.uniform(0, 1.7, shape)
        sizes = [self.warp * WARP] * 2 + [self.shift * SHIFT] + [self.warp * BEND] * 3
        bends = np.eye(2, 6) + strengths[..., None, None] * rng.normal(0, sizes, (*shape, 2, 6))
        # A square has a mean of a third, by which a bend would also move the picture.
        bends[..., 2] -= (bends[..., 3] + bends[..., 5]) / 3
        if self.mirror:
            bends[:, :, 1] *= rng.choice([-1, 1], (*shape, 1))
        gains = np.exp(strengths * rng.normal(0, self.light * GAIN, shape))
        # Each block takes its own stretch of one sequence.
        grain = np.exp(rng.normal(0, self.light * GRAIN * self.smooth, shape[1] * cells + blocks))
        for block, (bend, gain) in enumerate(zip(bends, gains, strict=True)):
            yield partial(resample, bends=bend, gains=gain, grain=grain[block:], smooth=self.smooth)
