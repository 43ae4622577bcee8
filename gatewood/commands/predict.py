"""Print the model's answer for each row, one a line."""

from argparse import ArgumentParser, Namespace

from gatewood.commands._answers import add_answer_options, answer
from gatewood.commands._arguments import add_data, add_model


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    add_data(parser)
    add_answer_options(parser)


def run(args: Namespace) -> None:
    from gatewood.models.modelfile import load_model

    model = load_model(args.model)
    answer(model, args, model.evaluate)
