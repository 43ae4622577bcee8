"""The decorators that compile every numba kernel.

They are untyped, since kernels pass NumPy's scalars as Python's. A constant passed as np.int64
saves numba from compiling the callee again for that one value.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from numba import njit


def _compiled(function: Callable, **options: Any) -> Any:
    compiled = njit(nogil=True, error_model="numpy", **options)(function)
    # numba raises this if it can write to none of its folders. Each process then compiles anew.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return compiled


kernel: Any = _compiled
fast_kernel: Any = partial(_compiled, fastmath=True)
"""For sums of floats, which vectorise only if they may be reordered."""
inline_kernel: Any = partial(_compiled, inline="always")
"""For a few lines in an inner loop, where a call would cost more than they do."""
