"""The integer model of a feed-forward network."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gatewood.models.decision import Decision
from gatewood.models.dense.golden import Dense, Layer, Ramp
from gatewood.models.encoding.encoder import Encoder
from gatewood.models.encoding.targets import Classes, target_from_json
from gatewood.models.scoring import SCORE_BITS


@dataclass(frozen=True, kw_only=True)
class Perceptron(Dense):
    kind = "mlp"

    activations: tuple[str, ...]
    """What each hidden layer's table was made from."""
    score_step: float
    """What a unit of the last layer's sums stood for in training: for classes, log odds."""

    def scores(self, codes: NDArray) -> NDArray:
        """The last layer's sums on the scale of training, in a row for each sample."""
        return self.class_scores(codes) * self.score_step

    def class_scores(self, codes: NDArray) -> NDArray:
        return np.concatenate([self.layers[-1].sums(block) for block in self.last_inputs(codes)])

    @property
    def has_scores(self) -> bool:
        return isinstance(self.target, Classes)

    @property
    def score_span(self) -> int:
        """At least what needs two words, so that a retrained network keeps its score's width."""
        last = self.layers[-1]
        return max(2**SCORE_BITS, 4 * last.largest_dot() + int(np.ptp(last.biases)))

    def shifted(self, shifts: NDArray) -> Self:
        *hidden, last = self.layers
        return replace(self, layers=(*hidden, last._replace(biases=last.biases + shifts)))

    @property
    def chance_step(self) -> float:
        return self.decision.step or self.score_step

    def to_json(self) -> dict[str, Any]:
        return {
            **self._inputs_json(),
            "layers": [layer.to_json() for layer in self.layers],
            "activations": list(self.activations),
            "score_step": self.score_step,
            **self.target.to_json(),
            **self.decision.to_json(),
        }

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        return cls(
            encoder=Encoder.from_json(content["encoder"]),
            target=target_from_json(content),
            decision=Decision.from_json(content),
            ramps=tuple(Ramp(*ramp) for ramp in content["ramps"]),
            lut_budget=content.get("lut_budget"),
            layers=tuple(Layer.of(**layer) for layer in content["layers"]),
            activations=tuple(content["activations"]),
            score_step=content["score_step"],
        )
