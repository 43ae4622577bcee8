"""The arguments of the commands that talk to a running board."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from gatewood.commands._arguments import add_board, board_from, positive

if TYPE_CHECKING:
    from gatewood.boards.driver import Device
    from gatewood.models.model import Model


def add_port_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--port",
        help="the serial port (default: found by its USB id), or an SPI bus such as /dev/spidev0.0",
    )
    parser.add_argument(
        "--baud",
        type=positive,
        help="the rate that the board was built with (default: each board's is tried); "
        "on SPI that of SCK (default: 1000000)",
    )
    add_board(parser)
    parser.add_argument(
        "--timeout",
        type=positive,
        metavar="SECONDS",
        help="how long to bear with a silent board (default: 5)",
    )


def open_device(model: "Model | None", args: Namespace) -> "Device":
    from gatewood.boards.driver import DEFAULT_TIMEOUT, Device

    return Device(model, args.port, args.baud, board_from(args), args.timeout or DEFAULT_TIMEOUT)
