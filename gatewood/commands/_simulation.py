"""Arguments that the commands which simulate share."""

from argparse import ArgumentParser

from gatewood.commands._arguments import add_simulator, positive


def add_simulation_options(parser: ArgumentParser) -> None:
    add_simulator(parser)
    parser.add_argument("--baud", type=positive, help="the serial line's rate (default: 1000000)")
