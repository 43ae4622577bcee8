"""Forests of Adaptive Logic Networks."""

from dataclasses import KW_ONLY
from typing import Annotated, Literal

from gatewood.kinds import Kind
from gatewood.kinds.settings import Budget, Decisions, Question, Side
from gatewood.models.counters.settings import Levels, Trees
from gatewood.models.settings import Option, declared, sides_in


@declared
class Image:
    _: KW_ONLY
    image: Annotated[
        tuple[Side, Side] | None,
        Option(
            "each row is a picture of this height and width: "
            "also train on distorted copies, which takes minutes",
            "HxW",
            sides_in,
            "a height and a width, such as 28x28",
        ),
    ] = None


@declared
class Settings(Levels, Trees, Image, Decisions, Budget, Question):
    _: KW_ONLY
    rule: Annotated[
        Literal["forest", "counters"],
        Option("counters is Armstrong's original rule, and mostly less accurate"),
    ] = "forest"


KIND = Kind(
    name="aln",
    summary="Train a forest of Adaptive Logic Networks to predict classes or a quantity.",
    settings=Settings,
    size="luts",
    sizes=(100, 200, 400, 800, 1600),
    engines="stored sizes the forest by block RAM (default: logic)",
    is_pipelined=True,
    advice="more --luts, or --kind mlp",
)
