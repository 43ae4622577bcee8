"""Build a model's bitstream for a board."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from gatewood.commands._arguments import (
    add_baud,
    add_core_options,
    add_folder,
    add_link,
    add_model,
    add_sensor,
    core_options_from,
    positive,
)


def add_build_arguments(parser: ArgumentParser) -> None:
    add_link(parser)
    add_baud(parser)
    add_sensor(parser)
    parser.add_argument(
        "--top",
        metavar="FILE.v",
        type=Path,
        action="append",
        help="your own top level round gatewood_core; give it again for each further file",
    )
    parser.add_argument(
        "--pins",
        metavar="FILE",
        type=Path,
        help="its .pcf or .lpf (default: the one beside it, or else the board's pins by name)",
    )
    parser.add_argument(
        "--reuse",
        metavar="DIR",
        type=Path,
        help="put the model into this earlier, reloadable build, whose board and options it takes",
    )
    parser.add_argument(
        "--time-limit",
        type=positive,
        metavar="SECONDS",
        help="for place and route, over all the seeds tried (default: 600)",
    )
    parser.add_argument(
        "--native", action="store_true", help="use the Yosys and nextpnr on PATH, not YoWASP's"
    )
    parser.add_argument(
        "--no-verify",
        dest="verify",
        action="store_false",
        help="do not simulate the synthesised netlist",
    )


def build_settings(args: Namespace) -> dict[str, Any]:
    """The keyword arguments of `build_bitstream` that the user gave."""
    names = "baud", "time_limit", "native", "verify", "top", "pins", "reuse"
    return {name: value for name in names if (value := getattr(args, name)) is not None}


def output_from(args: Namespace) -> Path:
    """Only with --reuse may the folder and the board be left out."""
    from gatewood.models.errors import InputError

    for option, value in ("-o/--output", args.output), ("--board", args.board):
        if not (value or args.reuse):
            raise InputError(f"{option} is required, unless --reuse names an earlier build")
    return args.output or args.reuse


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    add_folder(parser, required=False)
    add_core_options(parser)
    add_build_arguments(parser)


def run(args: Namespace) -> None:
    from gatewood.flows.bitstream import build_bitstream
    from gatewood.models.modelfile import load_model

    folder, options = output_from(args), core_options_from(args)
    build_bitstream(load_model(args.model), options, folder, **build_settings(args))
