"""Seeded random models, which test the generators on shapes that training seldom gives."""

import numpy as np

from gatewood.models.encoding.encoder import Encoder
from gatewood.models.encoding.fields import NumericField
from gatewood.models.encoding.targets import Classes
from gatewood.models.forest.golden import Forest, Gate, Vote
from gatewood.models.forest.literals import AtLeast, HasBit, OneOf


def random_forest(seed, classes=4, trees=12, fields=6, width=4):
    """Columns x0, x1 and so on hold each field's code as it is. The labels are 0, 1 and so on."""
    rng = np.random.default_rng(seed)

    def below(limit):
        return int(rng.integers(limit))

    literals = []
    for field in range(fields):
        literals += [AtLeast(field, 1 + below(2**width - 1)) for _ in range(3)]
        literals.append(OneOf(field, tuple(sorted({below(2**width) for _ in range(6)}))))
        literals.append(HasBit(field, below(width)))
    gates, votes = [], []

    def grow(depth):
        inputs = [
            grow(depth - 1) if depth and rng.random() < 0.25 else below(len(literals))
            for _ in range(min(4, 2 + below(6)))
        ]
        gates.append(Gate(1 + below(2**2 ** len(inputs) - 2), tuple(inputs)))
        return len(literals) + len(gates) - 1

    for _ in range(trees):
        root = grow(2)
        for candidate in sorted({below(classes) for _ in range(2)}):
            votes.append(Vote(root, candidate, (-4, -2, -1, 1, 2, 4)[below(6)]))
    # Biases that cancel the mean vote give every class a chance to win.
    biases = [
        below(3) - sum(vote.weight for vote in votes if vote.candidate == candidate) // 2
        for candidate in range(classes)
    ]
    columns = tuple(f"x{field}" for field in range(fields))
    encoder = Encoder(
        fields=tuple(NumericField(column, width, 0.0, 1.0, 0) for column in columns),
        columns=columns,
        target="label",
        target_position=fields,
    )
    return Forest(
        encoder=encoder,
        literals=tuple(literals),
        gates=tuple(gates),
        votes=tuple(votes),
        biases=tuple(biases),
        target=Classes(tuple(range(classes))),
    )
