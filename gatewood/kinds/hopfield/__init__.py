"""Hopfield memories."""

from gatewood.kinds import Kind
from gatewood.models.hopfield.settings import Settings

KIND = Kind(
    name="hopfield",
    summary="Store patterns or pictures in a Hopfield memory.",
    settings=Settings,
    size="weight_bits",
    sizes=(2, 3, 4, 6, 8),
    advice="fewer patterns, more --weight-bits, or --rule dense",
    test_rows="noisy cues",
)
