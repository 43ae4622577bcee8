"""Load a build onto its board, and check the board's answers."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from gatewood.commands._arguments import board_from


def add_flash_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", help="the board's serial port (default: found by its USB id)")
    parser.add_argument(
        "--persist",
        action="store_true",
        help="write the flash even where the board allows a volatile load",
    )


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder", metavar="DIR", type=Path, help="a folder from `gatewood bitstream` or `deploy`"
    )
    parser.add_argument("--board", help="the attached board; a build for another is refused")
    add_flash_arguments(parser)
    action = parser.add_mutually_exclusive_group()
    action.add_argument(
        "--dry-run", action="store_true", help="print the programmer's command and run nothing"
    )
    action.add_argument(
        "--check-only", action="store_true", help="check a board that holds the build already"
    )


def run(args: Namespace) -> None:
    from gatewood.flows.build.folder import read_build
    from gatewood.flows.flash import check_board, flash

    if args.check_only:
        check_board(read_build(args.folder), args.port)
        return
    command = flash(
        args.folder,
        board=board_from(args),
        port=args.port,
        persist=args.persist,
        dry_run=args.dry_run,
    )
    if args.dry_run:
        print(shlex.join(command))
