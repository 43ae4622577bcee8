"""Score a model on rows whose answers are known."""

import json
from argparse import ArgumentParser, Namespace
from typing import Any

from gatewood.commands._arguments import add_data, add_model


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    add_data(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def describe(score: dict[str, Any]) -> str:
    return ", ".join(
        f"{name} {value:.4f}" if isinstance(value, float) else f"{name} {value:,}"
        for name, value in score.items()
        if name != "recall"
    )


def run(args: Namespace) -> None:
    from gatewood.models.data.read import read_table
    from gatewood.models.modelfile import load_model

    score = load_model(args.model).score(read_table(args.data))
    print(json.dumps(score) if args.json else describe(score))
