"""What the tests send and expect: the manifest and test vectors that `gatewood rtl` writes."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from gatewood.models.decision import AnswerWord
from gatewood.models.encoding.words import Words


@dataclass(frozen=True)
class Vectors:
    """Input words and the golden model's answers, with the padding of their beats."""

    inputs: Words
    expected: Words
    places: list[str]
    """Where each comes from."""

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, part: slice) -> "Vectors":
        return Vectors(self.inputs[part], self.expected[part], self.places[part])

    def check(self, answers: Words) -> None:
        """The answers may come without their padding."""
        wrong = (answers != self.expected[:, : answers.shape[1]]).any(axis=1)
        for index in np.flatnonzero(wrong):
            raise AssertionError(
                f"wrong answer to {self.places[index]}\n"
                f"  input         0x{self.inputs[index, ::-1].tobytes().hex()}\n"
                f"  golden model  0x{self.expected[index, ::-1].tobytes().hex()}\n"
                f"  circuit       0x{answers[index, ::-1].tobytes().hex()}"
            )


class CoreFolder:
    """The folder that the variable GATEWOOD_CORE names."""

    def __init__(self) -> None:
        self.path = Path(os.environ.get("GATEWOOD_CORE", ".")).absolute()
        if not (self.path / "manifest.json").exists():
            raise FileNotFoundError(
                f"{self.path} has no manifest.json; "
                "set GATEWOOD_CORE to the full path of a folder that `gatewood rtl` wrote"
            )
        self.manifest: dict[str, Any] = json.loads((self.path / "manifest.json").read_text())
        if not self.manifest.get("checks"):
            raise ValueError(f"{self.path} has no checks; write it with `gatewood rtl --checks`")

    def checks(self) -> Vectors:
        return self._read(*self.manifest["checks"])

    def rows(self) -> Vectors:
        if not self.manifest["vectors"]:
            pytest.skip("the core was written without --vectors")
        return self._read(*self.manifest["vectors"])

    def at_thresholds(self, vectors: Vectors) -> Iterator[tuple[int, Vectors]]:
        """Either side of the first word's score, and both ends, each with its answers."""
        fields = self.manifest["answer_fields"]
        unsure = fields.get("unsure", {}).get("below_lead", 0)
        word = AnswerWord(2, fields["class"]["width"], unsure, fields["score"]["width"])
        scores: Any = word.unpack(vectors.expected).score
        score, limit = int(scores[0]), 2 ** (word.score_bits - 1)
        for threshold in score, score - 1, -limit, limit - 1:
            expected, moved = (
                vectors.expected.copy(),
                word.at_threshold(vectors.expected, threshold),
            )
            expected[:, : moved.shape[1]] = moved
            yield threshold, replace(vectors, expected=expected)

    def writes(self) -> list[tuple[int, ...]]:
        """For a reloadable core, the address and data of each write that loads its model."""
        lines = (self.path / self.manifest["loading"][0]).read_text().splitlines()
        return [tuple(int(number, 16) for number in line.split()) for line in lines]

    def load(self) -> bytes:
        """The same for the link, or nothing if the core is not reloadable."""
        files = self.manifest.get("loading")
        return (self.path / files[1]).read_bytes() if files else b""

    def sample(self, count: int, rng: np.random.Generator) -> Vectors:
        """Some of the checks, in a random order."""
        checks = self.checks()
        chosen = np.resize(rng.permutation(len(checks)), count)
        places = [checks.places[index] for index in chosen]
        return Vectors(checks.inputs[chosen], checks.expected[chosen], places)

    def _read(self, inputs: str, expected: str) -> Vectors:
        words = self._words(inputs, "input")
        places = [f"word {index + 1} of {inputs}" for index in range(len(words))]
        return Vectors(words, self._words(expected, "output"), places)

    def _words(self, name: str, port: str) -> Words:
        size, beats = self.manifest[f"{port}_bits"] // 8, self.manifest[f"{port}_beats"]
        content = np.frombuffer(bytes.fromhex((self.path / name).read_text()), np.uint8)
        return content.reshape(-1, size)[:, ::-1].reshape(-1, beats * size)
