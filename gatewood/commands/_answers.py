"""Printing a model's answers, whether the golden model gave them or a board."""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gatewood.models.model import Model
    from gatewood.models.words import Words


def add_answer_options(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print a JSON object for each row")
    parser.add_argument(
        "--pictures", metavar="DIR", type=Path, help="also write answers that are pictures here"
    )


def print_answers(model: "Model", outputs: "Words", args: Namespace) -> None:
    if args.pictures:
        from gatewood.models.data.pictures import write_pictures

        write_pictures(model.pictures(outputs), args.pictures)
    lines = map(json.dumps, model.records(outputs)) if args.json else model.lines(outputs)
    sys.stdout.writelines(f"{line}\n" for line in lines)
