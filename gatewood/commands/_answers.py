"""Printing a model's answers, whether the golden model gave them or a board."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from gatewood.models.errors import InputError

if TYPE_CHECKING:
    from gatewood.models.encoding.words import Words
    from gatewood.models.model import Model

_BATCH = 4096


def add_answer_options(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print a JSON object for each row")
    parser.add_argument(
        "--pictures", metavar="DIR", type=Path, help="also write answers that are pictures here"
    )


def answer(model: "Model", args: Namespace, evaluate: Callable[["Words"], "Words"]) -> None:
    from gatewood.models.data.pictures import picture_names, write_pictures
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
    outputs = evaluate(model.encode(table))
    if args.pictures:
        write_pictures(model.pictures(outputs), args.pictures, table.files)
    _print(model, outputs, args.json)


def _print(model: "Model", outputs: "Words", as_json: bool) -> None:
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
    spelt = {key: f"{line}\n" for key, line in zip(rows, lines, strict=True)}
    # In batches, since with PYTHONUNBUFFERED each write is a system call.
    for start in range(0, len(keys), _BATCH):
        sys.stdout.write("".join(spelt[key] for key in keys[start : start + _BATCH]))
