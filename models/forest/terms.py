"""The terms on which a change to a forest is judged. Prices are in units of the loss."""

from typing import NamedTuple

import numpy as np

from gatewood.models.kernels import kernel


class Terms(NamedTuple):
    step: float
    """The score that a weight of one stands for."""
    lut_price: float
    ridge: float = 0.0
    """The price of each unit of a vote's square."""
    repeat_price: float = 0.0
    """Of each leaf that a gate's function needs beyond one for each input."""
    wait_price: float = 0.0
    """Of each level that a wire skips, where it takes a flip-flop."""
    share_price: float = 0.0
    """Of reading a gate that has another use, since trees that share it share its errors."""
    least_gain: float = 0.0
    """A gate stays as it is for less, which the choice of rows alone could offer."""
    exactness: float = 0.0
    """From 0 to 1: see `network.gate_luts`."""
    whole_biases: bool = False
    floor: float = 0.0
    ceiling: float = np.inf
    """No change adds LUTs above the ceiling, or is rewarded for saving any below the floor."""
    tie_break: float = 0.0
    """In steps, how far the first class is taken to lead the last, since it wins their ties."""
    hopeless: float = 0.0
    """A row is given up once the chance of its class is well under this."""


@kernel
def is_worth(terms: Terms, rise: float, luts: float, size: float) -> bool:
    """Whether to let the loss `rise` and add `luts` to a forest of this size."""
    price = terms.lut_price * max(luts, min(0.0, terms.floor - size))
    return luts <= max(1e-6, terms.ceiling - size) and rise + price < 0
