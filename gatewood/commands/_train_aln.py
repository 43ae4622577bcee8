"""Train a forest of Adaptive Logic Networks to tell classes apart."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from gatewood.commands._arguments import positive

if TYPE_CHECKING:
    from gatewood.boards.board import Board
    from gatewood.models.data.table import Table
    from gatewood.models.model import Model


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--luts",
        type=positive,
        metavar="N",
        help="the most LUT4s that the core may take (default: 1000, or what --board has room for)",
    )
    parser.add_argument(
        "--task", choices=["classify"], help="take a target of numbers as classes, however many"
    )


def train(args: Namespace, table: "Table", board: "Board | None") -> "Model":
    from gatewood.forest_fit import fit_forest
    from gatewood.models.examples import read_examples
    from gatewood.rtl.core import CoreOptions

    examples = read_examples(table, args.target, args.task)
    return fit_forest(examples, args.luts, CoreOptions(board=board), args.seed)
