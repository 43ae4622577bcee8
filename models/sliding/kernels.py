"""Where sliding trees fire. `trees.py` describes the arrays."""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.kernels import kernel

UNUSED = -1


@kernel
def fire(bits: NDArray, positions: NDArray, spans: NDArray, literals: NDArray) -> NDArray:
    fired = np.zeros((len(spans), bits.shape[1]), np.uint64)
    hits = np.empty(bits.shape[1], np.uint64)
    for tree in range(len(spans)):
        for position in positions[spans[tree, 0] : spans[tree, 1]]:
            hits[:] = ~np.uint64(0)
            for tap, value in literals[tree]:
                if value != UNUSED:
                    for i in range(len(hits)):
                        hits[i] &= bits[position + tap, i] ^ np.uint64(value - 1)
            fired[tree] |= hits
    return fired
