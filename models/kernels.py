"""The decorators that compile every numba kernel, and a logarithm for them.

The decorators are untyped, since kernels pass NumPy's scalars as Python's. A constant passed as
np.int64 saves numba from compiling the callee again for that one value.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from numba import njit


def _compiled(function: Callable, **options: Any) -> Any:
    # A call would reach one of several copies of the callee, whose floats round differently, and
    # which one depends on what was cached. The same seed would then give another model.
    compiled = njit(nogil=True, error_model="numpy", forceinline=True, **options)(function)
    # numba raises this if it can write to none of its folders. Each process then compiles anew.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return compiled


kernel: Any = _compiled
fast_kernel: Any = partial(_compiled, fastmath=True)
"""For sums of floats, which vectorise only if they may be reordered."""
inline_kernel: Any = partial(_compiled, inline="always")
"""For a few lines in an inner loop, where a call would cost more than they do."""


@fast_kernel
def fast_log(value: np.float32) -> np.float32:
    """Unlike the C library's logarithm, this one vectorises."""
    bits = np.float32(value).view(np.int32)
    exponent = np.int32(bits - np.int32(0x3F3504F3)) >> np.int32(23)
    mantissa = np.int32(bits - (exponent << np.int32(23))).view(np.float32)
    ratio = (mantissa - np.float32(1)) / (mantissa + np.float32(1))
    square = ratio * ratio
    series = np.float32(2) + square * (np.float32(2 / 3) + square * np.float32(2 / 5))
    return np.float32(np.int32(exponent)) * np.float32(0.6931472) + ratio * series
