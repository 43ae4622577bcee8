"""Tables from delimited text: CSV, TSV and their relatives."""

import csv
import re
from collections.abc import Collection, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import mode
from typing import Any

import chardet
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv

from gatewood.models.data.arrays import open_data
from gatewood.models.data.block import build_table, gather_columns, parse_table
from gatewood.models.data.courses import is_arff, is_libsvm, read_arff, read_libsvm
from gatewood.models.data.layout import Layout, Row, find_layout
from gatewood.models.data.table import STAMP, Table, check_size, default_names
from gatewood.models.errors import InputError

# Commas come after the separators that are used beside decimal commas.
SEPARATORS = "\t;,|"
USUAL_DECIMAL_MARKS = {",": ".", ";": ","}
# Left to choose among all code pages, the detector mistakes one for another on a few accents.
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
BLOCK_BYTES = 1 << 23
HEAD_CHARACTERS = 1 << 19
_STAMP = re.compile(
    r"(?m)^(?:\[|[EWIDV] \()?((?:[\d/.-]{8,10}[ T])?\d\d?:\d\d:\d\d(?:[.:]\d+)?|(?<=\()\d+)"
    r"(?: ?-?> ?|\] ?|\) [\w-]+: )"
)
"""The time before each line of a log: `12:00:01.123 -> `, `[12:00:01] ` or `I (1234) tag: `."""
_INK, _PAPER = "#*@\u2588", "-.?_ "
_DRAWN = re.compile(
    r"[01?\n]+|[-+?\n]+|[-.?_XxOo\n]+|(?=[^.]*\.)[.?Xx \n]+"
    rf"|[{_PAPER}\n]*[{_INK}][{_PAPER}{_INK}\n]*"
)
_CAPTION = re.compile(
    rf"(\A|\n\n)(?=.*[^\W_])(?![.Xx ]{{2,}}\n).*(?=\n[{_PAPER}]*[.{_INK}][{_PAPER}{_INK}]*\n)"
)


@dataclass(frozen=True)
class Text:
    path: Path
    encoding: str
    separator: str
    quote: str
    is_stamped: bool

    def open(self, **options: Any) -> Any:
        return open_data(self.path, "rt", encoding=self.encoding, **options)


def read_text(path: Path, is_training: bool, ignore: Collection[str] = ()) -> Table:
    encoding = _encoding(path)
    with open_data(path, "rt", encoding=encoding) as file:
        start = "".join(file.readlines(HEAD_CHARACTERS))
        head = "".join(islice(filter(str.strip, start.splitlines(keepends=True)), 50))
        if re.match(r'[\s\[]*\{\s*"', head):
            raise InputError("JSON cannot be read; give a table, such as a CSV file")
        if is_arff(start):
            return read_arff(start + file.read())
        if is_libsvm(head):
            return read_libsvm(start + file.read())
        if _is_drawn(start):
            return _read_lines(_CAPTION.sub(r"\1", start + file.read()).split("\n"))
    bare, stamps = _STAMP.subn("", head)
    separator = _separator(bare)
    is_single = '"' not in head and re.search(
        f"(?m)(^|[{separator}]) *'[^']*'([{separator}]|$)", bare
    )
    text = Text(path, encoding, separator, "'" if is_single else '"', 2 * stamps > head.count("\n"))
    with closing(_rows(text)) as rows:
        layout = find_layout(rows, USUAL_DECIMAL_MARKS.get(separator))
    lines = _filled_lines(text, layout)
    # Arrow cannot skip spaces, whether they align columns or stand before a quote.
    spaced = separator == " " or f"{separator} {text.quote}" in head
    quick = None if spaced or text.is_stamped else _read_regular(text, layout, lines)
    columns, lines = quick or gather_columns(_rows(text), layout)
    names = None
    if text.is_stamped and layout.header:
        layout = replace(layout, header=[STAMP, *layout.header[1:]])
    elif text.is_stamped:
        names = [STAMP, *default_names(layout.width - 1)]
    return build_table(columns, lines, layout, is_training, ignore, names)


def _is_drawn(text: str) -> bool:
    """Lines of 0 and 1 alone are not, since they may be a column of numbers."""
    text = _CAPTION.sub(r"\1", text[:10_000])
    return bool(
        _DRAWN.fullmatch(text) and re.search(r"\S.*\S", text) and re.search(r"[^\s\d]", text)
    )


def _read_lines(lines: list[str]) -> Table:
    """Drawings and strings of bits have no header or separator, and their spaces count."""
    numbers = np.flatnonzero([bool(line.strip()) for line in lines])
    check_size(len(numbers), max(map(len, lines)))
    cells = pa.chunked_array([lines]).take(numbers)
    return parse_table(default_names(1), [cells], numbers + 1, ".", False, False)


def _encoding(path: Path) -> str:
    """The encoding of the first block that is not plain ASCII, so that no file is held whole."""
    with open_data(path, "rb") as file:
        start = file.peek(BLOCK_BYTES)
        blocks = iter(partial(file.read, BLOCK_BYTES), b"")
        sample = next((block for block in blocks if not block.isascii()), start)
    encoding = chardet.detect(sample, max_bytes=BLOCK_BYTES, include_encodings=ENCODINGS)[
        "encoding"
    ]
    if encoding is None:
        raise InputError(
            "this is neither text in UTF-8, UTF-16 or Windows-1252 nor a known kind of data "
            "file; save it as CSV in UTF-8, .xlsx, Parquet or .npz"
        )
    return encoding.lower().replace("ascii", "utf-8")


def _separator(head: str) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)

    def sniff(text: str) -> str | None:
        try:
            return sniffer.sniff(text, SEPARATORS).delimiter
        except csv.Error:
            return None

    # Quoted text would mislead the sniffer, and a title or a broken line leaves it undecided.
    bare = re.sub(r'"[^"]*"|["\']', "x", head)
    # Some loggers end each line of commas with a semicolon.
    lines = [line.strip() for line in bare.splitlines()]
    if all(line.find(";") == len(line) - 1 and line.count(",") > 1 for line in lines[1:] or ["-"]):
        return ","
    # The sniffer counts every character on every line, which is a fifth of reading a short file.
    found = [separator for separator in SEPARATORS if separator in bare]
    if len(found) == 1 == len({line.count(found[0]) for line in bare.splitlines()}):
        return found[0]
    return sniff(bare) or mode(sniff(line) or " " for line in reversed(bare.splitlines() or [""]))


def _rows(text: Text) -> Generator[Row, None, None]:
    separator = text.separator
    with text.open(newline="") as lines:
        if text.is_stamped:
            lines = (_unstamped(line, separator, text.quote) for line in lines)
        if separator == " ":
            lines = (f"{line.expandtabs().strip()}\n" for line in lines)
        reader = csv.reader(
            lines, delimiter=separator, quotechar=text.quote, skipinitialspace=True, strict=True
        )
        line = 1
        try:
            for cells in reader:
                yield Row(line, cells)
                line = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"line {line} has a quote that is not closed where its cell ends ({error}); "
                "close it, and double any quote inside quotes"
            ) from error


def _unstamped(line: str, separator: str, quote: str) -> str:
    """The line with its stamp as a cell. A stamp with nothing after it is an empty line."""
    stamp = _STAMP.match(line)
    rest = line[stamp.end() :] if stamp else line
    return f"{quote}{stamp[1] if stamp else ''}{quote}{separator}{rest}" if rest.strip() else "\n"


def _filled_lines(text: Text, layout: Layout) -> NDArray:
    """The data's lines that are not empty. Counting stops as soon as it passes a limit."""
    count, rest, empty = 0, "", []
    with text.open() as file:
        while block := file.read(1 << 16):
            *lines, rest = (rest[-1:] + block).split("\n")
            if "" in lines:
                empty += [number for number, line in enumerate(lines, count + 1) if not line]
            count += len(lines)
            check_size(count + bool(rest) - len(empty) - layout.first_line + 1, layout.width)
    numbers = np.arange(layout.first_line, count + bool(rest) + 1)
    return numbers[~np.isin(numbers, empty)]


def _read_regular(
    text: Text, layout: Layout, lines: NDArray
) -> tuple[list[pa.ChunkedArray], NDArray] | None:
    """What `gather_columns` gives, several times sooner, if each line is exactly one whole row."""
    names = default_names(layout.width)
    options = arrow_csv.ReadOptions(
        column_names=names,
        skip_rows=layout.first_line - 1,
        encoding=text.encoding.removesuffix("-sig"),
        block_size=BLOCK_BYTES,
    )
    dialect = arrow_csv.ParseOptions(delimiter=text.separator, quote_char=text.quote)
    as_text = arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
    try:
        with arrow_csv.open_csv(text.path, options, dialect, as_text) as reader:
            cells = reader.read_all()
    except pa.ArrowInvalid:
        return None
    return (cells.columns, lines) if len(cells) == len(lines) else None
