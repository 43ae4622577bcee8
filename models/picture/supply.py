"""The pictures that training draws on, and a fresh sample of the doubtful ones for each round."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from gatewood.models.chances import fit_chances
from gatewood.models.picture.distortion import Distortion
from gatewood.models.picture.examples import PictureExamples
from gatewood.models.picture.planes import Planes, as_batch
from gatewood.models.sliding.search import Frames, Search
from gatewood.models.sliding.trees import BLOCK, joined

FEWEST_BLOCKS = 8
"""A few pictures are repeated in new orders, so that the same ones do not always share a group."""
MOST_DRAWS = 8
"""For each picture that is kept."""
EASY_SHARE = 0.1
"""Of the mean doubt, the share that is added to each picture's, so that any may be kept."""


class Supply:
    def __init__(
        self, examples: PictureExamples, planes: Planes, rows: NDArray, rng: np.random.Generator
    ) -> None:
        self.count = len(rows)
        blocks = max(FEWEST_BLOCKS, -(-len(rows) // BLOCK))
        orders = [rows] + [rng.permutation(rows) for _ in range(blocks * BLOCK // len(rows))]
        parts = np.concatenate(orders)[: blocks * BLOCK].reshape(blocks, BLOCK)
        self.batches = [as_batch(planes.cells(examples.pictures[part])) for part in parts]
        self.labels = examples.labels[parts].astype(np.int32)

    def right_chances(self, search: Search, planes: Planes) -> NDArray:
        """The chance that the forest gives to the right class of each picture, as it is."""
        blocks = range(-(-self.count // BLOCK))
        chances = search.run(lambda i: self._right(search, planes.bits(self.batches[i]), i), blocks)
        return np.concatenate(list(chances))[: self.count]

    def sharpening(self, search: Search, planes: Planes) -> float:
        """The factor that calibrates the forest's logits on these pictures."""
        chances = np.hstack([search.chances(planes.bits(batch)) for batch in self.batches])
        return fit_chances(np.log(chances[:, : self.count]), self.labels.ravel()[: self.count])[0]

    def _right(self, search: Search, bits: NDArray, source: int) -> NDArray:
        return search.chances(bits)[self.labels[source], np.arange(BLOCK)]

    def draw(
        self, search: Search, planes: Planes, distortion: Distortion, blocks: int, doubt: float
    ) -> tuple[Frames, float]:
        """So many blocks of distorted pictures, and the forest's mean doubt of all that were drawn.

        A picture's chance to be kept goes with its doubt, and its weight makes up for that.
        `doubt` is the mean that is expected.
        """
        rng, wanted = search.rng, blocks * BLOCK
        count = int(blocks * np.clip(0.7 / doubt, 1, MOST_DRAWS))
        sources = np.resize(rng.permutation(len(self.batches)), count)

        def judge(source: int, distort: Callable) -> tuple[NDArray, NDArray]:
            batch = distort(self.batches[source])
            return batch, 1 - self._right(search, planes.bits(batch), source)

        batches, doubts = zip(
            *search.run(judge, sources, distortion.draw(count, planes.lines * planes.columns, rng)),
            strict=True,
        )
        doubt = float(np.mean(doubts)) + 1e-6
        chances = _inclusion(np.concatenate(doubts) + EASY_SHARE * doubt, wanted)
        # One evenly spaced comb keeps exactly as many as are wanted.
        kept = np.searchsorted(chances.cumsum(), np.arange(wanted) + rng.random() * 0.999)
        kept = kept.clip(max=len(chances) - 1)

        def gather(part: NDArray) -> NDArray:
            origins, columns = np.divmod(part, BLOCK)
            pieces = [batches[i].take(columns[origins == i], axis=3) for i in np.unique(origins)]
            return planes.bits(np.concatenate(pieces, axis=3))

        bits = joined(list(search.run(gather, kept.reshape(blocks, BLOCK))), axis=0)
        weights = (1 / (chances[kept] * len(chances))).astype(np.float32)
        return Frames(bits, self.labels[sources].ravel()[kept], weights), doubt


def _inclusion(sizes: NDArray, total: int) -> NDArray[np.float64]:
    """Chances that go with the sizes, but for those that reach 1, and that add up to `total`."""
    ordered = np.sort(sizes.astype(float))[::-1]
    scales = (total - np.arange(total)) / ordered[::-1].cumsum()[::-1][:total]
    return np.minimum(1, sizes * scales[np.argmax(scales * ordered[:total] <= 1 + 1e-9)])
