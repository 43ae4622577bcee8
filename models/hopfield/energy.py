"""The energy of a memory's states."""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.hopfield.answers import Form, Units


def energies_along(
    form: Form, patterns: Units, weights: NDArray | None, start: Units, flipped: NDArray
) -> NDArray[np.float64]:
    """The energy of `start`, and after each unit in `flipped` has flipped in turn."""
    rows = (patterns.T if weights is None else weights).astype(np.float64)
    state = start.astype(np.float64)
    sums = state @ rows

    def energy() -> float:
        match form:
            case "matrix":
                return -float(state @ sums) / 2
            case "hebb":
                return -float(sums @ sums - patterns.size) / 2
            case "dense":
                # The energy proper, -sum(base ** -distance), is too small for a float. This rises
                # and falls with it, and is close to the distance from the nearest pattern.
                log_base = np.log(len(patterns) + 1)
                return -np.logaddexp.reduce((sums - len(state)) / 2 * log_base) / log_base

    energies = [energy()]
    for unit in flipped:
        state[unit] = -state[unit]
        sums += 2 * state[unit] * rows[unit]
        energies.append(energy())
    return np.array(energies)
