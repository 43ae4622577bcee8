"""The integer model of a Kohonen map."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from gatewood.models.dense.golden import MIDDLE, TOP, Dense, Layer, blocks
from gatewood.models.dense.ramps import RAMP_GAIN_BITS, Ramp
from gatewood.models.encoding.encoder import Encoder
from gatewood.models.encoding.fields import CategoryField, RawField
from gatewood.models.encoding.targets import Classes, Target, target_from_json
from gatewood.models.encoding.words import Words
from gatewood.models.errors import InputError
from gatewood.models.kohonen.activity import settled_activity

if TYPE_CHECKING:
    from gatewood.models.data.table import Table


@dataclass(frozen=True, kw_only=True)
class Kohonen(Dense):
    """Answers with the unit nearest to a sample, or the first such. Units count along rows."""

    kind = "kohonen"

    grid: tuple[int, int]
    step: float
    """The distance that a step of a feature stands for."""
    hit_counts: tuple[int, ...] = ()
    """How many of the training rows each unit won."""
    labels: Target | None = None
    label_codes: tuple[int, ...] = ()
    """Each unit's, if the training data had a target."""

    @classmethod
    def of(cls, weights: Any, **others: Any) -> Self:
        """`weights` are unsigned bytes, in a row for each unit."""
        weights = np.array(weights, np.int64)
        # Making every weight a signed byte moves all units' sums alike.
        layer = Layer.of(weights - MIDDLE, -(weights**2).sum(axis=1))
        return cls(layers=(layer,), target=Classes(tuple(range(len(weights)))), **others)

    @property
    def weights(self) -> NDArray[np.int64]:
        return self.layers[0].weights.astype(np.int64) + MIDDLE

    @property
    def hits(self) -> NDArray:
        """By row and column."""
        return np.reshape(self.hit_counts, self.grid)

    @property
    def unit_labels(self) -> NDArray | None:
        """By row and column."""
        return self.labels.decode(np.reshape(self.label_codes, self.grid)) if self.labels else None

    @property
    def u_matrix(self) -> NDArray[np.float64]:
        """Each unit's mean distance from those above, below and beside it, by row and column."""
        weights = self.weights.reshape(*self.grid, -1)
        totals, counts = np.zeros(self.grid), np.zeros(self.grid)
        for one, other in (np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1]):
            gaps = np.linalg.norm(weights[one] - weights[other], axis=2)
            for side in one, other:
                totals[side] += gaps
                counts[side] += 1
        return self.step * totals / counts

    def centres(self) -> dict[str, NDArray]:
        """What each unit stands for in each column that is read: a number, or a category."""
        fields, weights, places = self.encoder.fields, self.weights, defaultdict(list)
        ramps = self.ramps or [Ramp(index, 0, RAMP_GAIN_BITS, TOP) for index in range(len(fields))]
        for place, ramp in enumerate(ramps):
            places[fields[ramp.field].column].append(place)
        return {
            column: _nearest_values(fields, [ramps[place] for place in own], weights[:, own])
            for column, own in places.items()
        }

    def winners(self, features: NDArray) -> NDArray[np.intp]:
        """As `answer_codes`, from a row of features for each sample."""
        parts = blocks(features, max(self.layers[0].weights.shape))
        return np.concatenate([self.layers[0].sums(part).argmax(axis=1) for part in parts])

    def distances(self, codes: NDArray) -> NDArray[np.float64]:
        """From each sample to each unit."""
        return np.concatenate([self._distances(block) for block in self.last_inputs(codes)])

    def activity(self, codes: NDArray) -> NDArray[np.float64]:
        """The lateral activity map, by sample, row and column."""
        return np.concatenate([self._activity(block) for block in self.last_inputs(codes)])

    def errors(self, codes: NDArray) -> dict[str, float]:
        """The mean distance to the winner, and the share of runners-up that do not touch it."""
        least, apart = map(np.concatenate, zip(*self._nearest_two(codes), strict=True))
        return {"quantisation_error": float(least.mean()), "topographic_error": float(apart.mean())}

    def score(self, table: "Table") -> dict[str, Any]:
        """The labels are scored too, if both the map and the table have them."""
        # Generators and benches load models but read no tables, and pandas is slow to import.
        from gatewood.models.encoding.matching import locate

        codes, (located, _, target) = self.encoder.codes(table), locate(self.encoder, table)
        scores = self.errors(codes) | {"rows": len(table)}
        if self.labels and target is not None and located.frame.iloc[:, target].notna().any():
            answers = np.array(self.label_codes)[self.answer_codes(codes)]
            return scores | self.labels.score(answers, self.truth(table))
        return scores

    def truth(self, table: "Table") -> NDArray:
        """The table's own answers, as codes or values of `labels`."""
        if not self.labels:
            raise InputError("this map has no labels; train it again with --target")
        return self.labels.truth(self.encoder, table)

    def records(self, outputs: Words) -> list[dict[str, Any]]:
        labels = None if self.unit_labels is None else self.unit_labels.ravel().tolist()
        return [
            {"answer": unit, "row": unit // self.grid[1], "column": unit % self.grid[1]}
            | ({"label": labels[unit]} if labels else {})
            for unit in self.decode(outputs).tolist()
        ]

    def pictures(self, outputs: Words) -> NDArray:
        """An answer names only its winner, so it shows as the activity for that unit's weights."""
        units, places = np.unique(self.decode(outputs), return_inverse=True)
        return (TOP * self._activity(self.weights[units])).round().astype(np.uint8)[places]

    def corner_codes(self, rng: np.random.Generator) -> dict[str, NDArray]:
        if self.ramps:
            return super().corner_codes(rng)
        one, other = rng.choice(self.weights, (2, 16))
        return super().corner_codes(rng) | {"halfway between units": (one + other).T // 2}

    def word_layout(self) -> dict[str, Any]:
        labels = None if self.unit_labels is None else self.unit_labels.ravel().tolist()
        return {"grid": list(self.grid), "labels": labels, "fields": self.encoder.layout()}

    def to_json(self) -> dict[str, Any]:
        return {
            **self._inputs_json(),
            "grid": list(self.grid),
            "weights": self.weights.tolist(),
            "step": self.step,
            "hit_counts": list(self.hit_counts),
            "labels": self.labels and self.labels.to_json(),
            "label_codes": list(self.label_codes),
        }

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        return cls.of(
            content["weights"],
            encoder=Encoder.from_json(content["encoder"]),
            ramps=tuple(Ramp(*ramp) for ramp in content["ramps"]),
            lut_budget=content.get("lut_budget"),
            step=content["step"],
            labels=content["labels"] and target_from_json(content["labels"]),
            **{key: tuple(content[key]) for key in ("grid", "hit_counts", "label_codes")},
        )

    def _distances(self, features: NDArray) -> NDArray[np.float64]:
        wide = features.astype(np.int64)
        common = (wide * (wide - 2 * MIDDLE)).sum(axis=1, keepdims=True)
        return self.step * np.sqrt(common - self.layers[0].sums(features))

    def _activity(self, features: NDArray) -> NDArray[np.float64]:
        return settled_activity(self._distances(features).reshape(-1, *self.grid))

    def _nearest_two(self, codes: NDArray) -> Iterator[tuple[NDArray, NDArray]]:
        for block in self.last_inputs(codes):
            distances = self._distances(block)
            winners, least = distances.argmin(axis=1), distances.min(axis=1)
            distances[np.arange(len(block)), winners] = np.inf
            places = np.divmod([winners, distances.argmin(axis=1)], self.grid[1])
            yield least, np.abs(np.diff(places, axis=1)).max(axis=(0, 1)) > 1


def _nearest_values(fields: Sequence[Any], ramps: list[Ramp], weights: NDArray) -> NDArray:
    """For each unit, the value of one column whose features are nearest to its weights.

    A mean would lie far out in a skewed column, among the rows of other units.
    """
    owners = [fields[ramp.field] for ramp in ramps]
    if isinstance(owners[0], CategoryField):
        names = [*owners[0].categories, None]
        return np.array([names[ramp.match] for ramp in ramps], object)[weights.argmax(axis=1)]
    values, points = (_raw_points if isinstance(owners[0], RawField) else _points)(owners, ramps)
    return values[(2 * weights @ points - (points**2).sum(axis=0)).argmax(axis=1)]


def _points(owners: list[Any], ramps: list[Ramp]) -> tuple[NDArray, NDArray]:
    """A value for each level of each ramp, and in a row for each ramp their features."""
    candidates, features = [], []
    for field, ramp in zip(owners, ramps, strict=True):
        codes = ramp.low + (np.arange(ramp.top + 1) + 0.5) * ramp.run
        candidates.append(field.offset + codes / field.scale)
    values = np.concatenate(candidates)
    for field, ramp in zip(owners, ramps, strict=True):
        codes = np.floor((values - field.offset) * field.scale)
        features.append(ramp(codes.clip(field.least_code, field.top)))
    return values, np.array(features, float)


def _raw_points(owners: list[Any], ramps: list[Ramp]) -> tuple[NDArray, NDArray]:
    """Likewise. A unit may lie between two words, so these are not rounded."""
    codes = np.concatenate([ramp.low + np.arange(ramp.top + 1) * ramp.run for ramp in ramps])
    features = [((codes - ramp.low) / ramp.run).clip(0, ramp.top) for ramp in ramps]
    return (codes + owners[0].word.low) * owners[0].step, np.array(features)
