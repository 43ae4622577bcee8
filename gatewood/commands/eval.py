"""Score a model on rows whose answers are known."""

import json
from argparse import ArgumentParser, Namespace

from gatewood.commands._arguments import add_data, add_model


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    add_data(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--positive",
        metavar="CLASS",
        help="the class whose curves to give (default: the model's own, or the rarer of two)",
    )
    parser.add_argument(
        "--leads", action="store_true", help="also list what some leads for --unsure would give"
    )


def run(args: Namespace) -> None:
    from gatewood.models.data.read import read_table
    from gatewood.models.modelfile import load_model
    from gatewood.models.scoring import with_scores
    from gatewood.scores import as_lines, full_score, warn_of_silent_classes

    model = with_scores(load_model(args.model), args.leads or args.positive is not None)
    score = full_score(model, read_table(args.data, kind=model.kind), args.positive)
    warn_of_silent_classes(score, f"rows of {args.data}")
    print(json.dumps(score) if args.json else as_lines(score, args.leads))
