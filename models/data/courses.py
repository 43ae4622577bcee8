"""Tables from the formats of machine learning courses: Weka's ARFF, and libsvm's."""

import re
from dataclasses import replace
from io import BytesIO

import arff
import numpy as np
import pandas as pd
import pyarrow as pa

from gatewood.models.data.block import parse_table
from gatewood.models.data.table import Table, check_size, distinct_names
from gatewood.models.errors import InputError

_LIBSVM_LINE = re.compile(r"([-+]?[\d.]+(e[-+]?\d+)?)(\s+(qid|\d+):[-+.\deE]+)*\s*(#.*)?")


def is_arff(head: str) -> bool:
    return bool(re.search(r"(?im)^\s*@(relation|attribute)\s", head))


def is_libsvm(head: str) -> bool:
    lines = [line.strip() for line in head.splitlines() if not line.startswith("#")]
    # A count beside a time of day, as in `7 12:30`, has this form too.
    has_pairs = any(
        re.search(r"\s\d+:(?![0-5]\d\b(?!\.))|\s\d+:\S+\s+\d+:", line) for line in lines
    )
    return has_pairs and all(map(_LIBSVM_LINE.fullmatch, lines))


def read_arff(text: str) -> Table:
    if re.search(r"(?im)^\s*@attribute\s.*\srelational\s*$", text):
        raise InputError("its rows are recordings, which only `train signal` reads")
    check_size(text.count("\n"), len(re.findall(r"(?im)^\s*@attribute\s", text)))
    # The library knows no dates or ranges, and wants a space after each keyword.
    text = re.sub(r"""(?im)^(\s*@attribute\s+('.*?'|".*?"|\S+)\s+)date\b.*""", r"\1string", text)
    text = re.sub(r"(?im)^(\s*@attribute\s.*\s(numeric|real|integer))\s*[\[(].*", r"\1", text)
    try:
        content = arff.loads(re.sub(r"(?im)^\s*(@\w+)\t", r"\1 ", text))
    except arff.ArffException as error:
        raise InputError(f"this is not valid ARFF: {error}") from error
    names, kinds = zip(*content["attributes"], strict=True)
    frame = pd.DataFrame(content["data"], columns=distinct_names(names))
    for name, kind in zip(frame.columns, kinds, strict=True):
        if kind != "STRING":
            frame[name] = frame[name].astype("category" if isinstance(kind, list) else float)
    return Table(frame)


def read_libsvm(text: str) -> Table:
    """Each column is named by its index, so that files agree whichever indices they leave out."""
    from sklearn.datasets import load_svmlight_file

    matrix, _ = load_svmlight_file(BytesIO(text.encode()), zero_based=True)
    first = 0 if re.search(r"\s0:", text) else 1
    check_size(matrix.shape[0], matrix.shape[1] - first)
    names = [str(index) for index in range(first, matrix.shape[1])]
    frame = pd.DataFrame(matrix[:, first:].toarray(), columns=names, copy=False)
    # The library turns the label +1 into 1.0.
    labels = pa.chunked_array([re.findall(r"(?m)^[ \t]*([^\s#]+)", text)])
    table = parse_table(["y"], [labels], np.arange(len(frame)) + 1, ".", False, True)
    frame["y"] = table.frame["y"]
    return replace(table, frame=frame, target="y", is_sparse=True)
