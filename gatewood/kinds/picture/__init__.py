"""Trees that slide over pictures."""

from dataclasses import KW_ONLY
from typing import Annotated

from gatewood.kinds import Kind
from gatewood.kinds.settings import Budget, Decisions, Grouped, Side, Task
from gatewood.models.settings import Option, Seeded, declared, sides_in


@declared
class Image:
    _: KW_ONLY
    image: Annotated[
        tuple[Side, Side] | None,
        Option(
            "the height and width that pictures are scaled to, or that flat rows have (default: "
            "their own; mixed or large ones get a longer side of 64, and flat rows are square)",
            "HxW",
            sides_in,
            "a height and a width, such as 48x64",
        ),
    ] = None


@declared
class Settings(Image, Decisions, Budget, Grouped, Seeded):
    _: KW_ONLY
    target: Annotated[
        str | None,
        Option(
            "the label (default: the first or the last column, whichever is no pixel)",
            "COLUMN",
            wanted="a column's name",
        ),
    ] = None
    task: Task = None


KIND = Kind(
    name="picture",
    summary="Train trees that slide over a picture's pixels to predict its class.",
    settings=Settings,
    size="luts",
    sizes=(250, 500, 1000, 2000),
    advice="more pictures, more --luts, or another --image",
    test_rows="held-out pictures",
)
