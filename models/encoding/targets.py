"""What the code in an output word stands for: one of some classes, or a quantity."""

from dataclasses import asdict, dataclass
from math import floor, log10
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from gatewood.models.data.table import Table
    from gatewood.models.encoding.encoder import Encoder


@dataclass(frozen=True)
class Classes:
    """The code of a class is its index."""

    names: tuple[Any, ...]

    @property
    def width(self) -> int:
        return max(1, (len(self.names) - 1).bit_length())

    def decode(self, codes: NDArray) -> NDArray:
        return np.array(self.names)[codes]

    def truth(self, encoder: "Encoder", table: "Table") -> NDArray:
        return encoder.truth(table, self.names)

    def score(self, codes: NDArray, truth: NDArray) -> dict[str, Any]:
        """`recall` has the classes of these rows. The constant answer is their commonest."""
        right, truth = (codes == truth)[truth >= 0], truth[truth >= 0]
        counts, found = np.bincount(truth), np.bincount(truth, right)
        present = np.flatnonzero(counts)
        recalls = found[present] / counts[present]
        return {
            "accuracy": float(right.mean()),
            "rows": len(right),
            "balanced_accuracy": float(recalls.mean()),
            "constant_accuracy": float(counts.max() / len(right)),
            "never_answered": [self.names[c] for c in np.setdiff1d(present, codes)],
            "recall": {str(self.names[c]): float(r) for c, r in zip(present, recalls, strict=True)},
        }

    def to_json(self) -> dict[str, Any]:
        return {"classes": list(self.names)}


@dataclass(frozen=True)
class Quantity:
    """value = offset + step * code, for an unsigned code of up to 24 bits."""

    width: int
    offset: float
    step: float

    def decode(self, codes: NDArray) -> NDArray[np.float64]:
        """To a hundredth of a step or better, so that an answer prints without false digits."""
        return np.round(self.offset + self.step * codes, 2 - floor(log10(self.step))) + 0.0

    def truth(self, encoder: "Encoder", table: "Table") -> NDArray:
        return encoder.truth(table, ())

    def score(self, codes: NDArray, truth: NDArray) -> dict[str, Any]:
        """R squared is 0 where the truth does not vary, unless every answer is right."""
        known = np.isfinite(truth)
        error, spread = np.mean((self.decode(codes) - truth)[known] ** 2), np.var(truth[known])
        r2 = 1 - error / spread if spread else error == 0
        return {"r2": float(r2), "rmse": float(error**0.5), "rows": int(known.sum())}

    def to_json(self) -> dict[str, Any]:
        return {"quantity": asdict(self)}


Target: TypeAlias = Classes | Quantity


def target_from_json(content: dict[str, Any]) -> Target:
    if "quantity" in content:
        return Quantity(**content["quantity"])
    return Classes(tuple(content["classes"]))
