"""Train a model and save it."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from pathlib import Path

from gatewood.commands._arguments import add_board, add_counted_core, add_data, board_from
from gatewood.commands._settings import add_settings, given_settings
from gatewood.kinds import files_in, kinds


def add_arguments(parser: ArgumentParser) -> None:
    subparsers = parser.add_subparsers(metavar="KIND", required=True)
    for kind in kinds().values():
        subparser = subparsers.add_parser(kind.name, help=kind.summary, description=kind.summary)
        add_data(subparser)
        subparser.add_argument(
            "-o", "--output", metavar="MODEL", type=Path, required=True, help="the file to write"
        )
        add_board(subparser)
        if kind.engines:
            subparser.add_argument(
                "--engine",
                choices=["logic", "stored"],
                help=kind.engines,
            )
        if kind.is_pipelined:
            add_counted_core(subparser)
        if names := " and ".join(kind.pictures):
            subparser.add_argument("--pictures", type=Path, metavar="DIR", help=f"for {names}")
        add_settings(subparser, kind)
        if not hasattr(kind.settings, "target"):
            # The kind's own refusal says more than argparse's.
            subparser.add_argument("--target", help=SUPPRESS)
        subparser.set_defaults(kind=kind, pictures=None, engine=None, optimize=None)


def run(args: Namespace) -> None:
    from gatewood.models.files import check_output_file, check_output_folder
    from gatewood.models.model import Supervised
    from gatewood.models.modelfile import save_model
    from gatewood.models.progress import log
    from gatewood.rtl.core import CoreOptions
    from gatewood.scores import announce_training_score

    kind, settings = args.kind, args.kind.configure(**given_settings(args))
    inputs = [args.data, args.board, *files_in(settings)]
    check_output_file(args.output, inputs)
    if args.pictures:
        check_output_folder(args.pictures, kind.pictures, inputs)
    options = CoreOptions(board=board_from(args), engine=args.engine, optimize=args.optimize)
    table = kind.read(args.data, settings)
    prepared = kind.training.prepare(table, settings)
    model = kind.training.fit(prepared, settings, options)
    save_model(model, args.output)
    if isinstance(model, Supervised):
        announce_training_score(model, table, prepared)
    log.info("Wrote %s.", args.output)
    if args.pictures:
        pictures = kind.report.write_pictures(model, args.pictures)
        log.info("Wrote %s.", " and ".join(map(str, pictures)))
