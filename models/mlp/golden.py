"""The integer model of a feed-forward network."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gatewood.models.dense.golden import Dense, Layer, Ramp
from gatewood.models.encoding.encoder import Encoder
from gatewood.models.encoding.targets import target_from_json


@dataclass(frozen=True, kw_only=True)
class Perceptron(Dense):
    kind = "mlp"

    activations: tuple[str, ...]
    """What each hidden layer's table was made from."""
    score_step: float
    """What a unit of the last layer's sums stood for in training: for classes, log odds."""

    def scores(self, codes: NDArray) -> NDArray:
        """A row for each sample. Their softmax is the probability of each class."""
        sums = [self.layers[-1].sums(block) for block in self.last_inputs(codes)]
        return np.concatenate(sums) * self.score_step

    def class_scores(self, codes: NDArray) -> NDArray | None:
        return self.scores(codes)

    def to_json(self) -> dict[str, Any]:
        return {
            **self._inputs_json(),
            "layers": [layer.to_json() for layer in self.layers],
            "activations": list(self.activations),
            "score_step": self.score_step,
            **self.target.to_json(),
        }

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        return cls(
            encoder=Encoder.from_json(content["encoder"]),
            target=target_from_json(content),
            ramps=tuple(Ramp(*ramp) for ramp in content["ramps"]),
            lut_budget=content.get("lut_budget"),
            layers=tuple(Layer.of(**layer) for layer in content["layers"]),
            activations=tuple(content["activations"]),
            score_step=content["score_step"],
        )
