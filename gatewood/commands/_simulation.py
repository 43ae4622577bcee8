"""Arguments that the commands which simulate share."""

from argparse import ArgumentParser

from gatewood.commands._arguments import positive


def add_simulation_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--sim",
        choices=["icarus", "verilator"],
        help="fetched if need be (default: icarus for a core, verilator for a whole chip)",
    )
    parser.add_argument("--baud", type=positive, help="the serial line's rate (default: 1000000)")
