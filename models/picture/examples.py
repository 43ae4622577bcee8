"""Pictures made ready to learn from, with a class for each."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from gatewood.models.examples import VALIDATION_BLOCKS
from gatewood.models.picture.source import Source
from gatewood.models.splits import Split, Splitter

PATCHES = 4
"""Down and across. Their brightness shows whether pictures follow each other in time."""


@dataclass(frozen=True)
class PictureExamples:
    pictures: NDArray[np.uint8]
    """By example, line, column and band, of which there is one or three. C-contiguous."""
    labels: NDArray[np.intp]
    """Each example's index into `classes`."""
    classes: tuple[Any, ...]
    source: Source = field(default_factory=Source)
    groups: NDArray[np.intp] | None = None

    def split(self, share: float, rng: np.random.Generator) -> Split:
        """Rows to learn from, and about a `share` to validate on."""
        return self.splitter.split(share, rng, VALIDATION_BLOCKS)

    @cached_property
    def splitter(self) -> Splitter:
        """A few codes stand for a picture: its patches' brightness, and a checksum for copies."""
        codes = [
            patch.mean(axis=(1, 2), dtype=np.float32)
            for strip in np.array_split(self.pictures, PATCHES, axis=1)
            for patch in np.array_split(strip.sum(axis=1, dtype=np.uint32), PATCHES, axis=1)
        ]
        checksums = [crc32(picture.data) % 2**16 for picture in self.pictures]
        summary = np.array([*codes, checksums]).astype(np.uint32)
        return Splitter(summary, self.labels, groups=self.groups)
