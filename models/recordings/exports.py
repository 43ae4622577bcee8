"""The formats of Edge Impulse and of the UEA archive."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatewood.models.data.table import as_table
from gatewood.models.errors import InputError
from gatewood.models.recordings.recording import Recording, by_time, numbers

INDEX = "info.labels"


def read_json(path: Path) -> Recording:
    """Edge Impulse's data acquisition format."""
    match json.loads(path.read_bytes()):
        case {"payload": {"values": [_, *_] as values} as payload}:
            samples = by_time(numbers(values))
        case _:
            raise InputError(
                "only the JSON that Edge Impulse exports can be read, with its samples under "
                "`payload` and `values`; save these recordings as CSV"
            )
    match payload.get("sensors"):
        case list(sensors) if all(isinstance(each, dict) and "name" in each for each in sensors):
            names = [each["name"] for each in sensors]
        case _:
            names = []
    if names and len(names) != samples.shape[1]:
        raise InputError(f"it names {len(names)} sensors, but has {samples.shape[1]} channels")
    interval = payload.get("interval_ms")
    rate = 1000 / interval if isinstance(interval, int | float) and interval > 0 else None
    return Recording(as_table(pd.DataFrame(samples, columns=names or None)), rate=rate)


def indexed_labels(folder: Path) -> dict[Path, str]:
    """Those that Edge Impulse lists beside its files, where a file has only one."""
    labels = {}
    for index in folder.rglob(INDEX):
        match json.loads(index.read_bytes()):
            case {"files": list(entries)}:
                for entry in entries:
                    match entry:
                        case {"path": str(path), "label": {"type": "label", "label": str(label)}}:
                            labels[index.parent / path] = label
    return labels


def is_uea(path: Path) -> bool:
    if path.suffix.lower() != ".arff":
        return path.suffix.lower() == ".ts"
    with path.open("rb") as file:
        return bool(re.search(rb"(?im)^\s*@attribute\s.*\srelational\s*$", file.read(1 << 20)))


def read_uea(path: Path) -> list[Recording]:
    """A line for each take: its channels one after another, and then its label."""
    parts = re.split(r"(?im)^\s*@data\s*$", path.read_text("utf-8-sig", "replace"), maxsplit=1)
    if len(parts) < 2:
        raise InputError("it has no line `@data`, which such a file has before its recordings")
    head, body = parts
    if re.search(r"(?im)^@timestamps\s+true", head):
        raise InputError("its samples have times of their own; save them at an even rate")
    is_labelled = re.search(r"(?im)^\s*@(class|target)label\s+true|^\s*@attribute\s", head)
    recordings = []
    for number, line in enumerate(body.split("\n"), head.count("\n") + 1):
        if (line := line.strip()) and not line.startswith(("#", "%")):
            if quoted := re.fullmatch(r"""(['"])(.*?)\1\s*,(.*)""", line):
                cells = [*quoted[2].split("\\n"), quoted[3]]
            else:
                cells = line.split(":")
            label = cells.pop().strip(" '\"") if is_labelled else "?"
            recordings.append(
                Recording(_take(cells, number), label=None if label == "?" else label, is_row=True)
            )
    return recordings


def _take(channels: list[str], line: int) -> NDArray:
    try:
        return np.column_stack(
            [np.array(c.replace("?", "nan").split(","), float) for c in channels]
        )
    except ValueError as error:
        raise InputError(
            f"line {line} is not channels of numbers, all of one length ({error}); correct it"
        ) from error
