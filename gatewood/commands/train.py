"""Train a model and save it."""

from argparse import ArgumentParser, Namespace
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from types import ModuleType

from gatewood import commands
from gatewood.commands._arguments import add_board, add_data, board_from, check_output_file, whole

_PREFIX = "_train_"


def trainers() -> dict[str, ModuleType]:
    """A module for each kind: a docstring, `add_arguments(parser)`, `train(args, table, board)`."""
    return {
        name.removeprefix(_PREFIX): import_module(f"{commands.__name__}.{name}")
        for _, name, _ in iter_modules(commands.__path__)
        if name.startswith(_PREFIX)
    }


def add_training_arguments(parser: ArgumentParser) -> None:
    add_data(parser)
    parser.add_argument("--target", metavar="COLUMN", help="what to predict (default: the last)")
    parser.add_argument("--seed", metavar="N", type=whole, default=0, help="(default: 0)")


def add_arguments(parser: ArgumentParser) -> None:
    kinds = parser.add_subparsers(metavar="KIND", required=True)
    for kind, trainer in trainers().items():
        subparser = kinds.add_parser(kind, help=trainer.__doc__, description=trainer.__doc__)
        add_training_arguments(subparser)
        subparser.add_argument(
            "-o", "--output", metavar="MODEL", type=Path, required=True, help="the file to write"
        )
        add_board(subparser)
        trainer.add_arguments(subparser)
        subparser.set_defaults(train=trainer.train)


def run(args: Namespace) -> None:
    from gatewood.models.data.read import read_table
    from gatewood.models.modelfile import save_model
    from gatewood.models.progress import log

    check_output_file(args.output, args.data)
    board = board_from(args)
    save_model(args.train(args, read_table(args.data, part="train"), board), args.output)
    log.info("Wrote %s.", args.output)
