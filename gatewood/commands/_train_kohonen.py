"""Train a Kohonen map, which answers with the unit nearest to a row. It needs no target."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from gatewood.commands._arguments import height_and_width, positive
from gatewood.models.errors import InputError

if TYPE_CHECKING:
    from gatewood.boards.board import Board
    from gatewood.models.data.table import Table
    from gatewood.models.model import Model

TARGET_NAMES = ("class", "label", "target", "y")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--grid",
        type=height_and_width,
        metavar="RxC",
        help="the rows and columns of units (default: a square to suit the data and board)",
    )
    parser.add_argument(
        "--no-target",
        action="store_true",
        help="read the last column as any other (default: it only labels the units, if it is "
        f"text or is named {', '.join(TARGET_NAMES[:-1])} or {TARGET_NAMES[-1]})",
    )
    parser.add_argument(
        "--standardise",
        action=BooleanOptionalAction,
        help="give every column the same spread (default: unless they share a scale)",
    )
    parser.add_argument(
        "--epochs",
        type=positive,
        metavar="N",
        help="passes over the rows (default: 500 rows a unit)",
    )
    parser.add_argument(
        "--pictures", type=Path, metavar="DIR", help="write u-matrix.png and hits.png here"
    )


def train(args: Namespace, table: "Table", board: "Board | None") -> "Model":
    from gatewood.kohonen_fit import fit_map
    from gatewood.models.files import check_output_folder
    from gatewood.models.progress import log

    if args.no_target and args.target:
        raise InputError("--target and --no-target contradict each other; leave one out")
    if args.pictures:
        check_output_folder(args.pictures)
    target = args.target or table.target or (None if args.no_target else _likely_target(table))
    if target is None:
        log.info("Reading every column. To label the units by one instead, name it with --target.")
    kohonen = fit_map(
        table,
        target,
        grid=args.grid,
        epochs=args.epochs,
        standardise=args.standardise,
        board=board,
        seed=args.seed,
    )
    if args.pictures:
        from gatewood.models.kohonen.pictures import write_map_pictures

        log.info("Wrote %s and %s.", *write_map_pictures(kohonen, args.pictures))
    return kohonen


def _likely_target(table: "Table") -> str | None:
    from pandas.api.types import is_numeric_dtype

    from gatewood.models.encoding.answers import MOST_NUMBERED_CLASSES

    *others, name = table.frame.columns
    last = table.frame[name]
    is_label = not is_numeric_dtype(last) and last.nunique() <= MOST_NUMBERED_CLASSES
    varies = last.nunique() > 1
    return name if others and varies and (is_label or name.casefold() in TARGET_NAMES) else None
