"""The integer model of trees that slide over a picture. Its answers are the circuit's."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gatewood.models.decision import Decision
from gatewood.models.encoding import words
from gatewood.models.encoding.targets import Classes
from gatewood.models.encoding.words import Words
from gatewood.models.picture.planes import Plane, Planes, as_batch
from gatewood.models.picture.source import Shape, Source
from gatewood.models.scoring import Scoring, vote_span
from gatewood.models.sliding.trees import BLOCK, Trees

if TYPE_CHECKING:
    from gatewood.models.data.table import Table
    from gatewood.models.faults.search import Faults


class Literal(NamedTuple):
    """Holds at a position if the plane's bit, so many cells above and left of it, has the value."""

    plane: int
    up: int
    left: int
    value: int


class Region(NamedTuple):
    """A rectangle of positions, without its `bottom` line and its `right` column."""

    top: int
    bottom: int
    left: int
    right: int

    def positions(self, columns: int) -> NDArray[np.int64]:
        lines = np.arange(self.top, self.bottom)[:, None]
        return (lines * columns + np.arange(self.left, self.right)).ravel()


class Tree(NamedTuple):
    """Fires if all of its literals hold at any one position of its region.

    It has at least one literal. None reaches outside the picture, nor reads `across` in the first
    column or `down` in the first line.
    """

    region: Region
    literals: tuple[Literal, ...]
    votes: tuple[int, ...]
    """What it then adds to each class's score."""


@dataclass(frozen=True, kw_only=True)
class SlidingForest(Scoring):
    """The class with the highest score wins, and of equals the first."""

    kind = "picture"

    planes: Planes
    trees: tuple[Tree, ...]
    biases: tuple[int, ...]
    target: Classes
    lanes: int = 1
    """How many votes the core adds a clock."""
    source: Source = field(default_factory=Source)

    @property
    def input_bits(self) -> int:
        return 8 * self.planes.bands * self.planes.height * self.planes.width

    @property
    def score_span(self) -> int:
        return vote_span(self.votes, self.biases)

    @cached_property
    def votes(self) -> NDArray[np.int64]:
        """By tree and class."""
        votes = [tree.votes for tree in self.trees]
        return np.array(votes, np.int64).reshape(-1, len(self.biases))

    def fired(self, pictures: Words) -> NDArray[np.uint8]:
        """Whether each tree fires, by tree and picture."""
        bits = self.planes.bits(as_batch(self.planes.cells(pictures)))
        return self._sliding.fired(bits)[:, : len(pictures)]

    def scores(self, pictures: Words) -> NDArray[np.int32]:
        """By picture and class."""
        from gatewood.models.threads import in_blocks

        # Sums of such small whole numbers are exact in floats, whose product is far quicker.
        votes, biases = self.votes.astype(np.float32), np.array(self.biases, np.int32)

        def block_scores(rows: slice) -> NDArray:
            return (self.fired(pictures[rows]).T.astype(np.float32) @ votes).astype(np.int32)

        return np.concatenate(in_blocks(block_scores, len(pictures), BLOCK)) + biases

    @property
    def shape(self) -> Shape:
        return self.planes.height, self.planes.width, self.planes.bands

    def encode(self, table: "Table") -> Words:
        return self.source.pictures(table, self.shape).reshape(len(table), -1)

    def totals(self, inputs: Words) -> NDArray:
        return self.scores(inputs)

    def truth(self, table: "Table") -> NDArray:
        return self.source.truth(table, self.shape, self.target.names)

    def score(self, table: "Table") -> dict[str, Any]:
        return self.target.score(self.scores(self.encode(table)).argmax(axis=1), self.truth(table))

    def corner_cases(self, rng: np.random.Generator) -> dict[str, Words]:
        size = self.input_bits // 8
        extremes = np.array([np.zeros(size), np.full(size, 255), np.arange(size) % 2 * 255], "u1")
        return {"extremes": extremes, "noise": words.random_words(4, self.input_bits, rng)}

    def faults(self, rng: np.random.Generator) -> "Faults":
        from gatewood.models.faults.picture import PictureFaults

        return PictureFaults(self, rng)

    def word_layout(self) -> dict[str, Any]:
        shape = {key: getattr(self.planes, key) for key in ("height", "width", "colour")}
        return super().word_layout() | {"picture": shape}

    def to_json(self) -> dict[str, Any]:
        return self.target.to_json() | {
            "planes": asdict(self.planes),
            "trees": self.trees,
            "biases": self.biases,
            "lanes": self.lanes,
            "source": self.source.to_json(),
            **self.decision.to_json(),
        }

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        planes = content["planes"]
        lists = {
            "tones": tuple(planes["tones"]),
            "planes": tuple(map(Plane._make, planes["planes"])),
        }
        return cls(
            planes=Planes(**planes | lists),
            trees=tuple(
                Tree(Region(*region), tuple(map(Literal._make, literals)), tuple(votes))
                for region, literals, votes in content["trees"]
            ),
            biases=tuple(content["biases"]),
            target=Classes(tuple(content["classes"])),
            lanes=content["lanes"],
            decision=Decision.from_json(content),
            source=Source.from_json(content["source"]),
        )

    @cached_property
    def _sliding(self) -> Trees:
        return Trees.listed(
            [tree.region.positions(self.planes.columns) for tree in self.trees],
            [[tap(literal, self.planes) for literal in tree.literals] for tree in self.trees],
        )


def tap(literal: Literal, planes: Planes) -> tuple[int, int]:
    """The row of `Planes.bits` that a literal reads, counted from its position, and its value."""
    plane, up, left, value = literal
    return (plane * planes.lines - up) * planes.columns - left, value
