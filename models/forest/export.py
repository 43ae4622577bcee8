"""From the trainer's state to the integer forest."""

from collections.abc import Sequence

from gatewood.models.examples import Examples
from gatewood.models.forest.bitslice import TABLE
from gatewood.models.forest.compaction import pruned
from gatewood.models.forest.golden import Forest, Gate, Vote
from gatewood.models.forest.literals import Literal
from gatewood.models.forest.objectives import Objective
from gatewood.models.forest.search import Search


def export_forest(
    search: Search, candidates: Sequence[Literal], examples: Examples, objective: Objective
) -> Forest:
    """With every field, until it is compacted."""
    gates, votes = search.circuit()
    target, finished, biases = objective.finish(
        [Vote(*vote) for vote in votes.tolist()], search.biases, search.terms.step
    )
    forest = Forest(
        encoder=examples.encoder,
        literals=tuple(candidates),
        gates=tuple(Gate(row[TABLE], tuple(row[:TABLE])) for row in gates.tolist()),
        votes=tuple(finished),
        biases=tuple(biases),
        target=target,
    )
    return pruned(forest)
