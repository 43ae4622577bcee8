"""Answer each row as `predict` does, but on a board."""

from argparse import ArgumentParser, Namespace
from typing import Any

from gatewood.commands._answers import add_answer_options, answer
from gatewood.commands._arguments import add_board, add_data, add_model, board_from, positive


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    add_data(parser)
    parser.add_argument("--port", help="the serial port (default: found by its USB id)")
    parser.add_argument(
        "--baud",
        type=positive,
        help="the rate that the board was built with (default: each board's is tried)",
    )
    add_board(parser)
    parser.add_argument(
        "--timeout",
        type=positive,
        metavar="SECONDS",
        help="how long to bear with a silent board (default: 5)",
    )
    add_answer_options(parser)


def run(args: Namespace) -> None:
    from gatewood.boards.driver import DEFAULT_TIMEOUT, Device
    from gatewood.models.modelfile import load_model

    model, timeout = load_model(args.model), args.timeout or DEFAULT_TIMEOUT

    def on_board(inputs: Any) -> Any:
        with Device(model, args.port, args.baud, board_from(args), timeout) as device:
            return device.evaluate(inputs)

    answer(model, args, on_board)
