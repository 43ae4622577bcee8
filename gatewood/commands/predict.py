"""Print the model's answer for each row, one a line."""

from argparse import ArgumentParser, Namespace
from typing import Any

from gatewood.commands._answers import add_answer_options, answer, read_questions
from gatewood.commands._arguments import add_data, add_model


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    add_data(parser)
    add_answer_options(parser)


def run(args: Namespace) -> None:
    from gatewood.models.modelfile import load_model
    from gatewood.models.scoring import has_scores, with_scores

    loaded, moved = load_model(args.model), args.threshold is not None
    model: Any = with_scores(loaded, args.json and has_scores(loaded), adjustable=moved)

    def evaluate(inputs: Any) -> Any:
        outputs = model.evaluate(inputs)
        return model.answer.at_threshold(outputs, args.threshold) if moved else outputs

    answer(model, read_questions(model, args), args, evaluate)
