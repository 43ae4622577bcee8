"""Answer each row as `predict` does, but on a board."""

from argparse import ArgumentParser, Namespace

from gatewood.commands._answers import add_answer_options, print_answers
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
    from gatewood.models.data.read import read_table
    from gatewood.models.modelfile import load_model

    model = load_model(args.model)
    inputs = model.encode(read_table(args.data))
    timeout = args.timeout or DEFAULT_TIMEOUT
    with Device(model, args.port, args.baud, board_from(args), timeout) as device:
        outputs = device.evaluate(inputs)
    print_answers(model, outputs, args)
