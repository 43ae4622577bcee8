"""The earlier home of `gatewood.kinds.aln.fit`."""

from typing import Any

from gatewood.kinds.aln import KIND
from gatewood.kinds.aln.fit import counted_luts, fit, most_luts, planned_luts
from gatewood.rtl.core import CoreOptions

__all__ = ["counted_luts", "fit_forest", "most_luts", "planned_luts"]


def fit_forest(examples: Any, luts: int | None = None, **given: Any) -> Any:
    return fit(examples, KIND.configure(luts=luts, **given), CoreOptions())
