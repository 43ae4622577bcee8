"""Train a model for a board, verify it and build its bitstream."""

from argparse import ArgumentParser, Namespace

from gatewood.commands._arguments import (
    add_core_options,
    add_data,
    add_folder,
    add_simulator,
    core_options_from,
)
from gatewood.commands._settings import add_kind, given_settings
from gatewood.commands.bitstream import add_build_arguments, build_settings, output_from
from gatewood.commands.flash import add_flash_arguments


def add_arguments(parser: ArgumentParser) -> None:
    add_data(parser)
    add_folder(parser, required=False)
    add_core_options(parser)
    add_kind(parser)
    add_simulator(parser)
    add_build_arguments(parser)
    parser.add_argument("--flash", action="store_true", help="then load the board and check it")
    add_flash_arguments(parser)


def run(args: Namespace) -> None:
    from gatewood.deployment import deploy
    from gatewood.flows.flash import flash
    from gatewood.scores import measure

    args.output = output_from(args)
    report = deploy(
        args.data,
        core_options_from(args),
        args.output,
        kind=args.kind,
        simulator=args.sim,
        **build_settings(args),
        **given_settings(args),
    )
    score = report["held_out"]
    print(f"held-out {measure(score)} {score[measure(score)]:.4f}")
    print(args.output / report["bitstream"], flush=True)
    if args.flash:
        flash(args.output, port=args.port, persist=args.persist)
