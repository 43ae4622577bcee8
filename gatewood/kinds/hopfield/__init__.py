"""Hopfield memories."""

from gatewood.kinds import Kind
from gatewood.kinds.settings import Ignored
from gatewood.models.hopfield.settings import Settings as Storage
from gatewood.models.settings import declared


@declared
class Settings(Storage, Ignored):
    pass


KIND = Kind(
    name="hopfield",
    summary="Store patterns or pictures in a Hopfield memory.",
    settings=Settings,
    size="weight_bits",
    sizes=(2, 3, 4, 6, 8),
    advice="fewer patterns, more --weight-bits, or --rule dense",
    test_rows="noisy cues",
)
