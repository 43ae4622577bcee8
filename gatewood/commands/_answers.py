"""Printing a model's answers, whether the golden model gave them or a board."""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gatewood.models.encoding.words import Words
    from gatewood.models.model import Model

_BATCH = 4096


def add_answer_options(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print a JSON object for each row")
    parser.add_argument(
        "--pictures", metavar="DIR", type=Path, help="also write answers that are pictures here"
    )


def print_answers(model: "Model", outputs: "Words", args: Namespace) -> None:
    import numpy as np

    from gatewood.spreadsheets import as_text

    if args.pictures:
        from gatewood.models.data.pictures import write_pictures

        write_pictures(model.pictures(outputs), args.pictures)
    # Many rows share few answers, so each is spelt once.
    keys = np.ascontiguousarray(outputs).view(f"V{outputs.shape[1]}").ravel().tolist()
    rows = {key: row for row, key in enumerate(keys)}
    distinct = outputs[list(rows.values())]
    if args.json:
        lines = list(map(json.dumps, model.records(distinct)))
    else:
        lines = list(map(as_text, model.lines(distinct)))
    spelt = {key: f"{line}\n" for key, line in zip(rows, lines, strict=True)}
    # In batches, since with PYTHONUNBUFFERED each write is a system call.
    for start in range(0, len(keys), _BATCH):
        sys.stdout.write("".join(spelt[key] for key in keys[start : start + _BATCH]))
