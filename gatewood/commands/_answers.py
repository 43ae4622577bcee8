"""Printing a model's answers, whether the golden model gave them or a board."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gatewood.models.errors import InputError

if TYPE_CHECKING:
    from gatewood.models.data.table import Table
    from gatewood.models.encoding.words import Words
    from gatewood.models.model import Model

_BATCH = 4096


def add_answer_options(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print a JSON object for each row")
    parser.add_argument(
        "--threshold",
        type=int,
        metavar="N",
        help="answer the second of two classes only for a score above this (default: 0)",
    )
    parser.add_argument(
        "--pictures", metavar="DIR", type=Path, help="also write answers that are pictures here"
    )


def read_questions(model: "Model", args: Namespace) -> "Table":
    """The rows to answer, once it is sure that their answers can be written."""
    from gatewood.models.data.pictures import picture_names
    from gatewood.models.data.read import read_table
    from gatewood.models.files import check_output_folder

    table = read_table(args.data, kind=model.kind)
    if args.pictures:
        names = picture_names(len(table), table.files)
        check_output_folder(args.pictures, names, [args.model, args.data])
        if args.pictures.resolve().is_relative_to(args.data.resolve()):
            raise InputError(
                f"{args.pictures} is within the input {args.data}, where answers would pass for "
                "its pictures; name another folder"
            )
    return table


def answer(
    model: "Model", table: "Table", args: Namespace, evaluate: Callable[["Words"], "Words"]
) -> None:
    from gatewood.models.data.pictures import write_pictures

    for inputs, places in model.questions(table):
        outputs = evaluate(inputs)
        if args.pictures:
            write_pictures(model.pictures(outputs), args.pictures, table.files)
        lines = _spelt(model, outputs, args.json)
        if any(places):
            lines = [_placed(*pair, args.json) for pair in zip(lines, places, strict=True)]
        _print(lines)


def _placed(line: str, place: dict[str, Any], as_json: bool) -> str:
    from gatewood.spreadsheets import as_text

    if as_json:
        return json.dumps(place | json.loads(line))
    cells = (" ".join(str(place[key]).split()) for key in ("recording", "start") if key in place)
    return "".join(f"{as_text(cell)}\t" for cell in cells) + line


def _print(lines: list[str]) -> None:
    # In batches, since with PYTHONUNBUFFERED each write is a system call.
    for start in range(0, len(lines), _BATCH):
        sys.stdout.write("\n".join(lines[start : start + _BATCH]) + "\n")


def _spelt(model: "Model", outputs: "Words", as_json: bool) -> list[str]:
    import numpy as np

    from gatewood.spreadsheets import as_text

    # Many rows share few answers, so each is spelt once.
    keys = np.ascontiguousarray(outputs).view(f"V{outputs.shape[1]}").ravel().tolist()
    rows = {key: row for row, key in enumerate(keys)}
    distinct = outputs[list(rows.values())]
    if as_json:
        lines = list(map(json.dumps, model.records(distinct)))
    else:
        lines = list(map(as_text, model.lines(distinct)))
    spelt = dict(zip(rows, lines, strict=True))
    return [spelt[key] for key in keys]
