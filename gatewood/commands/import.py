"""Make a forest from an XGBoost or LightGBM model."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gatewood.commands._arguments import add_board, add_data, board_from
from gatewood.commands._settings import add_settings, given_settings
from gatewood.kinds.aln import KIND
from gatewood.models.settings import settings_of

SETTINGS = {"target", "ignore", "inputs", "confirm", "seed"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", type=Path, help="from either library's save_model; never a pickle"
    )
    add_data(parser)
    parser.add_argument(
        "-o", "--output", metavar="MODEL", type=Path, required=True, help="the file to write"
    )
    parser.add_argument(
        "--luts",
        metavar="N",
        type=int,
        help="have the model teach a forest of at most so many LUT4s, as --board does for its room "
        "(default: keep the model's own trees)",
    )
    add_board(parser)
    parser.add_argument(
        "--agreement",
        metavar="SHARE",
        type=float,
        help="take fewer vote bits, which keep this share of the rows' classes, such as 0.995, "
        "or this R squared (default: every class, or 0.99999)",
    )
    others = {setting.name for setting in settings_of(KIND.settings)} - SETTINGS
    add_settings(parser, KIND, without=others)


def run(args: Namespace) -> None:
    from gatewood.importing import import_trees
    from gatewood.models.files import check_output_file
    from gatewood.models.modelfile import save_model
    from gatewood.models.progress import log

    check_output_file(args.output, [args.file, args.data, args.board])
    forest = import_trees(
        args.file,
        args.data,
        board=board_from(args),
        agreement=args.agreement,
        **given_settings(args),
    )
    save_model(forest, args.output)
    log.info("Wrote %s.", args.output)
