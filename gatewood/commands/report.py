"""Write one self-contained HTML page about a model."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gatewood.commands._arguments import add_model, add_simulator


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument(
        "-o", "--output", metavar="FILE.html", type=Path, required=True, help="the page to write"
    )
    parser.add_argument("--data", metavar="DATA", type=Path, help="rows to score the model on")
    parser.add_argument(
        "--training-data",
        metavar="DATA",
        type=Path,
        help="the rows that the model learned from, for a baseline that is like for like",
    )
    parser.add_argument(
        "--build", metavar="DIR", type=Path, help="take the board's figures from this build"
    )
    parser.add_argument(
        "--verify",
        metavar="LEVEL",
        choices=["core", "board", "netlist", "bitstream"],
        action="append",
        default=[],
        help="first simulate this level, as `sim` does; may be repeated",
    )
    add_simulator(parser)


def run(args: Namespace) -> None:
    from gatewood.models.files import check_output_file
    from gatewood.models.modelfile import load_model
    from gatewood.models.progress import log
    from gatewood.report.page import write_report

    check_output_file(args.output, [args.model])
    write_report(
        load_model(args.model),
        args.output,
        args.data,
        training_data=args.training_data,
        build=args.build,
        verify=args.verify,
        simulator=args.sim,
    )
    log.info("Wrote %s.", args.output)
