"""The settings that several kinds share."""

from dataclasses import KW_ONLY
from typing import Annotated, Any, Literal

from annotated_types import Interval

from gatewood.kinds.raw_inputs import RawInputs
from gatewood.models.roles import Roles
from gatewood.models.settings import Option, Seeded, declared

LEAST_LUTS, DEFAULT_LUTS, MOST_LUTS = 16, 1000, 100_000
SHRINKAGE = 0.75
"""Of a model that could not be built, the share to try next."""
Side = Annotated[int, Interval(gt=0)]
Task = Annotated[
    Literal["classify", "regress"] | None,
    Option("take the target as classes or as a quantity (default: go by its values)"),
]


def _columns(help: str) -> Option:
    return Option(f"{help}; may be repeated", "COLUMN", wanted="columns' names", lone=str)


@declared
class Budget:
    luts: Annotated[
        int | None,
        Interval(ge=LEAST_LUTS, le=MOST_LUTS),
        Option(
            "the most LUT4s that the core may take "
            "(default: what the board has room for; for trees with no board, 1000)",
            "N",
        ),
    ] = None
    _: KW_ONLY
    confirm: Annotated[
        bool, Option("confirm the size by synthesis; without, it may be a few percent over")
    ] = True


@declared
class Ignored:
    _: KW_ONLY
    ignore: Annotated[tuple[str, ...], _columns("a column to leave out")] = ()


@declared
class Grouped(Ignored):
    _: KW_ONLY
    group: Annotated[
        str | None,
        Option(
            "the column that names each row's person, recording or batch; "
            "a group's rows are held out together",
            "COLUMN",
            wanted="one column's name",
        ),
    ] = None


@declared
class Columns(RawInputs, Grouped):
    _: KW_ONLY
    use: Annotated[
        tuple[str, ...], _columns("a column to learn from, though it looks like a clock or an id")
    ] = ()

    @property
    def roles(self) -> Roles:
        return Roles(self.ignore, self.use, self.group, self.declaration)


@declared
class Decisions:
    """Where a classifier decides, and when it will not."""

    _: KW_ONLY
    false_alarms: Annotated[
        float | None,
        Interval(gt=0, lt=1),
        Option(
            "the most share of the other classes' new rows that may be answered as --positive, "
            "such as 0.01",
            "RATE",
        ),
    ] = None
    positive: Annotated[
        str | bool | int | float | None,
        Option("the class that is an alarm (default: the rarer of two)", "CLASS", wanted="a class"),
    ] = None
    class_weight: Annotated[
        str | dict[Any, float] | None,
        Option(
            "what a mistake on each class costs: balanced, or CLASS=WEIGHT,... (default: 1 each)",
            "WEIGHTS",
            wanted="'balanced', or a weight for each class",
        ),
    ] = None
    unsure: Annotated[
        int | None,
        Interval(ge=1, le=2**30),
        Option("answer unsure if the winner leads by less than this; `eval` lists leads", "LEAD"),
    ] = None


@declared
class Question(Columns, Seeded):
    """What is to be learned from a table. An estimator has this from its class and from `y`."""

    _: KW_ONLY
    target: Annotated[
        str | None,
        Option("what to predict (default: the last column)", "COLUMN", wanted="a column's name"),
    ] = None
    task: Task = None
