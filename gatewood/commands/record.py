"""Log a sensor through its board, to a file that `train signal` takes."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gatewood.commands._arguments import add_baud, add_board, add_sensor, add_simulator


def add_arguments(parser: ArgumentParser) -> None:
    add_board(parser, required=True)
    add_sensor(parser, required=True)
    parser.add_argument(
        "-o", "--output", metavar="FILE.csv", type=Path, required=True, help="a new file"
    )
    parser.add_argument("--label", help="the class of every sample, for a column `label`")
    parser.add_argument("--seconds", type=float, help="how long to record (default: until Ctrl-C)")
    parser.add_argument("--port", help="the board's serial port (default: found by its USB id)")
    add_baud(parser)
    parser.add_argument(
        "--no-flash",
        dest="flash",
        action="store_false",
        help="do not load a recorder, even if the board sends no samples",
    )
    parser.add_argument(
        "--simulate",
        metavar="COUNTS.csv",
        type=Path,
        help="record from an emulated board, whose sensor plays this file",
    )
    add_simulator(parser)


def run(args: Namespace) -> None:
    from gatewood.boards.board import load_board
    from gatewood.boards.sensor import load_sensor
    from gatewood.flows.record import record

    names = "label", "seconds", "port", "baud", "flash", "simulate"
    settings = {name: getattr(args, name) for name in names} | {"simulator": args.sim}
    record(load_board(args.board), load_sensor(args.sensor), args.output, **settings)
