"""The choices in training a network. None leaves a choice to the data."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from numbers import Integral
from typing import Annotated, Literal, get_args

from annotated_types import Interval, MaxLen, Predicate

from gatewood.models.errors import InputError
from gatewood.models.settings import Option, declared, listed_in

Activation = Literal["relu", "tanh", "sigmoid", "identity"]
ACTIVATION_NAMES = get_args(Activation)
MOST_LAYERS, MOST_UNITS = 8, 4096
NARROW = 16
"""With fewer units than this, a few dead ReLUs can cost a layer all that it might learn."""

_ACTIVATIONS = f"{', '.join(ACTIVATION_NAMES)}: one for all hidden layers, or one for each"


@declared
class Settings:
    hidden: Annotated[
        tuple[Annotated[int, Interval(ge=0, le=MOST_UNITS)], ...] | None,
        MaxLen(MOST_LAYERS),
        Predicate(lambda hidden: hidden == (0,) or all(hidden)),
        Option(
            "the units of each hidden layer, or 0 for none (default: to suit the data and board)",
            "N,...",
            listed_in,
            f"the units of up to {MOST_LAYERS} layers, each from 1 to {MOST_UNITS:,}, "
            "or 0 for no hidden layer",
            lone=Integral,
        ),
    ] = None
    _: KW_ONLY
    activation: Annotated[
        Sequence[Activation] | None,
        Option(
            f"{_ACTIVATIONS} (default: relu, or tanh for under {NARROW} units)",
            "F,...",
            listed_in,
            _ACTIVATIONS,
            lone=str,
        ),
    ] = None
    epochs: Annotated[
        int | None,
        Interval(gt=0),
        Option("passes over the rows (default: the more rows, the fewer)", "N"),
    ] = None
    learning_rate: Annotated[
        float, Interval(gt=0, lt=10), Option("at the start; it falls to nothing by the end", "X")
    ] = 0.1
    momentum: Annotated[float, Interval(ge=0, lt=1), Option("at the start", "X")] = 0.9
    adaptive: Annotated[
        bool, Option("raise the rate and momentum while moves agree, and lower them while not")
    ] = True
    annealing: Annotated[
        float,
        Interval(ge=0, lt=10),
        Option("the most noise added to a weight at a time; it shrinks to nothing", "X"),
    ] = 0.01
    weight_decay: Annotated[
        float | None,
        Interval(ge=0, lt=1),
        Option("the pull of weights toward zero (default: chosen by short trials)", "X"),
    ] = None

    def activations(self, hidden: tuple[int, ...]) -> tuple[str, ...]:
        """One for each hidden layer."""
        if self.activation is None:
            return tuple("tanh" if units < NARROW else "relu" for units in hidden)
        names = tuple(self.activation)
        if len(names) not in (1, len(hidden)):
            raise InputError(
                f"activation is {', '.join(names)}; give one for all hidden layers, "
                f"or one for each of the {len(hidden)}"
            )
        return names * len(hidden) if len(names) == 1 else names
