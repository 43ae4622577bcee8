"""Feed-forward networks."""

from gatewood.kinds import Kind
from gatewood.kinds.settings import Budget, Decisions, Question
from gatewood.models.mlp.settings import Settings as Network
from gatewood.models.settings import declared


@declared
class Settings(Network, Decisions, Budget, Question):
    pass


KIND = Kind(
    name="mlp",
    summary="Train a feed-forward network of 8-bit integers to predict classes or a quantity.",
    settings=Settings,
    size="hidden",
    sizes=(4, 8, 16, 32, 64),
    advice="more --hidden units or --epochs, or --kind aln",
)
