"""Answer each row as `predict` does, but on a board."""

from argparse import ArgumentParser, Namespace

from gatewood.commands._answers import add_answer_options, answer, read_questions
from gatewood.commands._arguments import add_data, add_model
from gatewood.commands._port import add_port_options, open_device


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    add_data(parser)
    add_port_options(parser)
    add_answer_options(parser)


def run(args: Namespace) -> None:
    from gatewood.models.modelfile import load_model

    model = load_model(args.model)
    table = read_questions(model, args)
    with open_device(model, args) as device:
        if args.threshold is not None:
            device.threshold = args.threshold
        # A board that was built with --scores gives wider answers than the file's model.
        answer(device.model, table, args, device.evaluate)
