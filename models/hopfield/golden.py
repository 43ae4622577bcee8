"""The integer model of a Hopfield memory."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from gatewood.models.encoding.words import Words, byte_count, from_bits, to_bits
from gatewood.models.errors import InputError
from gatewood.models.faults.search import Faults
from gatewood.models.hopfield.answers import FORMS, Form, Recall, Status, Trace, Units
from gatewood.models.hopfield.energy import energies_along
from gatewood.models.hopfield.patterns import hebb, with_noise
from gatewood.models.hopfield.settings import DEFAULT_MAX_STEPS
from gatewood.models.hopfield.thresholds import Thresholds
from gatewood.models.model import Model

if TYPE_CHECKING:
    from gatewood.models.data.table import Table

STATUS_BITS = 2
ORDER_TRIALS = 200
"""The cues among which to look for those whose answers depend on the thresholds."""
_NO_HISTORY = np.empty((0, 2), np.int32)


@dataclass(frozen=True, kw_only=True, eq=False)
class Hopfield(Model):
    """A memory. A recall first fills in all unknown units at once, then steps until it settles.

    Words hold the units in the order of their updates, so a circuit needs only index order.
    """

    kind = "hopfield"

    patterns: Units
    """What the memory was asked to store. Not all of them need be stable."""
    form: Form = "matrix"
    weights: NDArray[np.integer] | None = None
    """Symmetric with a zero diagonal. Only the form `matrix` has them."""
    rule: str = "given"
    """Where the weights came from. It has no effect on recall."""
    synchronous: bool = False
    order: tuple[int, ...] | None = None
    """The units in the order of their updates, unless that is index order."""
    thresholds: Thresholds | None = None
    """If set, the surest units flip first. Only an asynchronous `matrix` may have them."""
    max_steps: int = DEFAULT_MAX_STEPS
    """A step updates every unit once or, under thresholds, is as many flips as there are units."""
    picture_shape: tuple[int, int] | None = None
    columns: tuple[str, ...] | None = None
    """The units' names, if the training data had a header."""

    @property
    def units(self) -> int:
        return self.patterns.shape[1]

    @property
    def update(self) -> str:
        in_turn = "surest" if self.thresholds else "asynchronous"
        return "synchronous" if self.synchronous else in_turn

    @property
    def input_bits(self) -> int:
        return 2 * self.units

    @property
    def status_position(self) -> int:
        return 8 * byte_count(self.units)

    @property
    def output_bits(self) -> int:
        return self.status_position + STATUS_BITS

    def in_word_order(self, states: NDArray) -> NDArray:
        return states if self.order is None else states.take(self.order, axis=1)

    def _in_unit_order(self, states: NDArray) -> NDArray:
        return states if self.order is None else states.take(np.argsort(self.order), axis=1)

    def matrix(self) -> NDArray[np.int64]:
        """The weights, in word order. A dense memory has none."""
        weights = hebb(self.patterns) if self.weights is None else self.weights
        return self.in_word_order(self.in_word_order(weights).T).astype(np.int64)

    @cached_property
    def _rows(self) -> NDArray:
        if self.form != "matrix":
            return np.ascontiguousarray(self.in_word_order(self.patterns).T, np.int32)
        matrix = self.matrix()
        # Narrow sums, in rows of whole vectors, make the most of the processor's vector unit.
        narrow = np.abs(matrix).sum(axis=1).max() < 2**15
        padded = np.pad(matrix, ((0, 0), (0, -self.units % 64)))
        return np.ascontiguousarray(padded, np.int16 if narrow else np.int32)

    def _settle(self, cues: Units, history: NDArray = _NO_HISTORY) -> tuple[Units, NDArray]:
        # Generators load models but recall nothing, and numba is slow to import.
        from gatewood.models.hopfield.dynamics import settle, settle_surest_first

        states = np.array(self.in_word_order(cues), np.int8, order="C")
        if falling := self.thresholds:
            thresholds = falling.highest, falling.spacing, falling.doubt
            outcomes = settle_surest_first(self._rows, states, thresholds, self.max_steps, history)
        else:
            form = FORMS.index(self.form)
            outcomes = settle(form, self._rows, states, self.synchronous, self.max_steps, history)
        return self._in_unit_order(states), outcomes

    def recall(self, cues: Units) -> Recall:
        states, outcomes = self._settle(cues)
        status, steps, flips = outcomes.T
        return Recall(states, status, self.match(states), steps, flips)

    def trace(self, cue: Units) -> Trace:
        """The states and energies that one cue passes through."""
        (final,), ((status, steps, flips),) = self._settle(cue[None])
        history = np.empty((flips, 2), np.int32)
        self._settle(cue[None], history)
        step, flipped = history.T
        flipped = flipped if self.order is None else np.take(self.order, flipped)
        signs = np.ones((steps + 1, self.units), np.int8)
        np.negative.at(signs, (step, flipped))
        changes = signs.cumprod(axis=0, dtype=np.int8)
        states = changes * changes[-1] * final
        energies = energies_along(self.form, self.patterns, self.weights, states[0], flipped)
        if self.synchronous:
            energies = energies[np.searchsorted(step, range(steps + 1), side="right")]
        return Trace(states, energies, Status(status), flipped)

    def match(self, states: Units) -> NDArray[np.intp]:
        """The first stored pattern that each state equals, or -1."""
        stored, wanted = (
            np.ascontiguousarray(from_bits(units > 0)).view(f"S{byte_count(self.units)}")[:, 0]
            for units in (self.patterns, states)
        )
        distinct, first = np.unique(stored, return_index=True)
        place = np.searchsorted(distinct, wanted) % len(distinct)
        return np.where(distinct[place] == wanted, first[place], -1)

    def cues(self, table: "Table") -> Units:
        # Generators and benches load models but read no tables, and pandas is slow to import.
        from gatewood.models.hopfield.reading import read_cues

        return read_cues(table, self.units, self.columns, self.picture_shape)

    def cue_words(self, cues: Units) -> Words:
        """Two bits for each unit: its value, then whether it is unknown."""
        ordered = self.in_word_order(cues)
        pairs = np.stack([ordered > 0, ordered == 0], axis=2)
        return from_bits(pairs.reshape(len(cues), self.input_bits))

    def encode(self, table: "Table") -> Words:
        return self.cue_words(self.cues(table))

    def evaluate(self, inputs: Words) -> Words:
        bits = to_bits(inputs, self.input_bits).view(np.int8)
        cues = (2 * bits[:, ::2] - 1) * (1 - bits[:, 1::2])
        states, outcomes = self._settle(self._in_unit_order(cues))
        status = outcomes[:, :1].astype(np.uint8)
        return np.hstack([from_bits(self.in_word_order(states) > 0), status])

    def decode(self, outputs: Words) -> NDArray[np.uint8]:
        """Each final state, as zeros and ones."""
        return self._in_unit_order(to_bits(outputs, self.units))

    def pictures(self, outputs: Words) -> NDArray[np.bool_]:
        """Each final state as a picture, in which True is white."""
        if self.picture_shape is None:
            raise InputError("this memory was not trained on pictures, so it cannot draw any")
        return self.decode(outputs).reshape(-1, *self.picture_shape) > 0

    def lines(self, outputs: Words) -> list[str]:
        return _as_text(self.decode(outputs))

    def records(self, outputs: Words) -> list[dict[str, Any]]:
        matches = self.match(self.decode(outputs).view(np.int8)).tolist()
        return [
            {"answer": line, "status": str(Status(status)), "pattern": None if match < 0 else match}
            for line, status, match in zip(
                self.lines(outputs), outputs[:, -1].tolist(), matches, strict=True
            )
        ]

    def score(self, table: "Table") -> dict[str, Any]:
        return self.score_cues(self.cues(table))

    def score_cues(self, cues: Units) -> dict[str, Any]:
        """A cue counts as right if it converges on a stored pattern, and none was nearer to it."""
        recall = self.recall(cues)
        stored = (recall.pattern >= 0) & (recall.status == Status.CONVERGED)
        overlaps = cues.astype(np.float32) @ self.patterns.T.astype(np.float32)
        nearest = overlaps[range(len(cues)), recall.pattern] == overlaps.max(axis=1)
        shares = {str(status): float(np.mean(recall.status == status)) for status in Status}
        accuracy = float(np.mean(stored & nearest))
        return {"accuracy": accuracy, "rows": len(cues), "stored": float(stored.mean()), **shares}

    def corner_cases(self, rng: np.random.Generator) -> dict[str, Words]:
        some = rng.permutation(self.patterns)[:2]
        groups = {
            "stored patterns": some,
            "inverted patterns": -some[:1],
            "noisy patterns": with_noise(some, self.units // 5, rng),
            "half-hidden patterns": some * (np.arange(self.units) < self.units // 2),
            "between two patterns": np.sign(some.sum(axis=0, keepdims=True)),
            "all low, unknown or high": np.repeat([[-1], [0], [1]], self.units, axis=1),
        }
        if self.weights is not None:
            strongest = self.weights[np.abs(self.weights).sum(axis=1).argmax()]
            groups["largest fields"] = np.outer([1, -1], np.where(strongest < 0, -1, 1))
        if self.thresholds:
            groups["decided by the thresholds"] = self._telling_cues(self.thresholds, rng)
        return {name: self.cue_words(cues) for name, cues in groups.items()}

    def _telling_cues(self, thresholds: Thresholds, rng: np.random.Generator) -> Units:
        """A cue for each of several wrong thresholds, if any is found that they answer wrongly."""
        stored = np.resize(self.patterns, (ORDER_TRIALS, self.units))
        noises = np.linspace(0.1, 0.5, ORDER_TRIALS)[:, None]
        cues = np.where(rng.random(stored.shape) < noises, -stored, stored)
        (spacing, levels), right = thresholds, self._settle(cues)[0]
        wrong = [None, Thresholds(2 * spacing, levels), Thresholds(spacing // 2, 2 * levels)]
        wrong += [Thresholds(spacing, levels + more) for more in (-1, 1)]
        answers = (replace(self, thresholds=each)._settle(cues)[0] for each in wrong)
        firsts = [np.flatnonzero((each != right).any(axis=1))[:1] for each in answers]
        return cues[np.unique(np.concatenate(firsts))]

    def faults(self, rng: np.random.Generator) -> Faults:
        from gatewood.models.faults.hopfield import HopfieldFaults

        return HopfieldFaults(self, rng)

    def word_layout(self) -> dict[str, Any]:
        return {
            "units": self.units,
            "unit_order": list(self.order or range(self.units)),
            "input_layout": "bit 2k is the value of unit_order[k]; bit 2k+1 is 1 if it is unknown",
            "output_layout": "bit k is the value of unit_order[k]; the status has a byte to itself",
            "status_position": self.status_position,
            "statuses": [str(status) for status in Status],
            "picture_shape": self.picture_shape,
        }

    def to_json(self) -> dict[str, Any]:
        below_diagonal = None
        if self.weights is not None:
            below_diagonal = [row[:unit] for unit, row in enumerate(self.weights.tolist())]
        return {
            "form": self.form,
            "rule": self.rule,
            "update": self.update,
            "order": self.order and list(self.order),
            "max_steps": self.max_steps,
            "picture_shape": self.picture_shape and list(self.picture_shape),
            "columns": self.columns and list(self.columns),
            "patterns": _as_text(self.patterns > 0),
            "weights": below_diagonal,
        } | ({"thresholds": self.thresholds._asdict()} if self.thresholds else {})

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        digits = np.array([np.frombuffer(line.encode(), np.uint8) for line in content["patterns"]])
        units, form, weights = digits.shape[1], content["form"], None
        if form == "matrix":
            weights = np.zeros((units, units), np.int16)
            weights[np.tril_indices(units, -1)] = np.concatenate(content["weights"])
            weights = weights + weights.T
        return cls(
            patterns=np.where(digits == ord("1"), 1, -1).astype(np.int8),
            form=form,
            weights=weights,
            rule=content["rule"],
            synchronous=content["update"] == "synchronous",
            thresholds=Thresholds(**content["thresholds"]) if "thresholds" in content else None,
            order=content["order"] and tuple(content["order"]),
            max_steps=content["max_steps"],
            picture_shape=content["picture_shape"] and tuple(content["picture_shape"]),
            columns=content["columns"] and tuple(content["columns"]),
        )


def _as_text(bits: NDArray) -> list[str]:
    return [row.tobytes().decode() for row in bits.astype(np.uint8) + ord("0")]
