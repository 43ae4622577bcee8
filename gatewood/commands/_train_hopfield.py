"""Store patterns or pictures in a Hopfield memory."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from gatewood.commands._arguments import positive
from gatewood.models.errors import InputError
from gatewood.models.hopfield import settings

if TYPE_CHECKING:
    from gatewood.boards.board import Board
    from gatewood.models.data.table import Table
    from gatewood.models.model import Model


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--rule",
        choices=settings.RULES,
        help="the learning rule (default: denoising, or dense where a matrix has no room)",
    )
    parser.add_argument(
        "--weight-bits",
        type=int,
        metavar="N",
        help=f"from 2 to 8 (default: {settings.DEFAULT_WEIGHT_BITS}; 8 for --weights; "
        "for hebb, as many as leave it exact)",
    )
    parser.add_argument(
        "--weights",
        type=Path,
        metavar="MATRIX",
        help="your own weights, symmetric with a zero diagonal, as a table or an .npy",
    )
    parser.add_argument(
        "--update",
        choices=settings.UPDATES,
        default="index",
        help="one unit at a time, in index order (the default) or in an order drawn from --seed, "
        "or all at once",
    )
    parser.add_argument(
        "--max-steps",
        type=positive,
        metavar="N",
        help=f"the most passes over the units in a recall (default: {settings.DEFAULT_MAX_STEPS}, "
        f"or {settings.DEFAULT_DENSE_MAX_STEPS} for a dense memory)",
    )


def train(args: Namespace, table: "Table", board: "Board | None") -> "Model":
    from gatewood.hopfield_fit import fit_memory
    from gatewood.models.data.read import read_table
    from gatewood.models.hopfield.reading import read_patterns

    if args.target:
        raise InputError("a Hopfield memory has no target: every column is a unit; omit --target")
    chosen = settings.Settings(
        rule=args.rule,
        weight_bits=args.weight_bits,
        weights=read_table(args.weights) if args.weights else None,
        update=args.update,
        max_steps=args.max_steps,
        seed=args.seed,
    )
    return fit_memory(read_patterns(table), chosen, board)[0]
