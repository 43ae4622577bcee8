"""Tables from spreadsheets: Excel's and OpenDocument's."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from gatewood.models.data.block import build_table, gather_columns
from gatewood.models.data.cells import decimal_mark
from gatewood.models.data.columns import listed
from gatewood.models.data.layout import SAMPLE_ROWS, Row, find_layout
from gatewood.models.data.numerals import as_cell
from gatewood.models.data.table import Table, check_size
from gatewood.models.errors import InputError
from gatewood.models.progress import log

WORKBOOK_SUFFIXES = {".ods", ".xls", ".xlsb", ".xlsm", ".xlsx"}


def split_sheet(path: Path) -> tuple[Path, str | None]:
    """The file and the sheet that a path such as `book.xlsx#Sheet 2` names."""
    for place, character in enumerate(path.name):
        file = Path(path.name[:place])
        if character == "#" and file.suffix.lower() in WORKBOOK_SUFFIXES and not path.exists():
            return path.parent / file, path.name[place + 1 :]
    return path, None


def read_workbook(
    path: Path, title: str | None, is_training: bool, ignore: Collection[str]
) -> Table:
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        sheet = _first_table(book, path) if title is None else _named_sheet(book, title)
        check_size(sheet.height, sheet.width)
        cells = sheet.to_python(skip_empty_area=False)
    # Only numbers that were typed as text can have a decimal comma.
    typed = [cell.strip() for row in cells[:SAMPLE_ROWS] for cell in row if isinstance(cell, str)]
    mark = decimal_mark(typed, ".") or "."

    def rows() -> Iterator[Row]:
        return (Row(line, [_text(cell, mark) for cell in row]) for line, row in enumerate(cells, 1))

    layout = replace(find_layout(rows()), decimal_mark=mark)
    return build_table(*gather_columns(rows(), layout), layout, is_training, ignore)


def _sheet(book: CalamineWorkbook, title: str) -> CalamineSheet:
    return book.get_sheet_by_name(title, load_merged_cells=False)


def _named_sheet(book: CalamineWorkbook, title: str) -> CalamineSheet:
    for name in book.sheet_names:
        if name.casefold() == title.casefold():
            return _sheet(book, name)
    raise InputError(f"there is no such sheet; the workbook has {listed(book.sheet_names)}")


def _first_table(book: CalamineWorkbook, path: Path) -> CalamineSheet:
    """The first visible sheet of several columns, since one of a single column holds notes."""
    titles = [
        page.name
        for page in book.sheets_metadata
        if page.visible == SheetVisibleEnum.Visible and page.typ == SheetTypeEnum.WorkSheet
    ]
    chosen = None
    for sheet in (_sheet(book, title) for title in titles):
        if sheet.width > (chosen.width if chosen else 0):
            chosen = sheet
        if sheet.width > 1:
            break
    if chosen is None:
        raise InputError("the workbook is empty")
    if others := [title for title in titles if title != chosen.name]:
        log.info("Reading the sheet %r. For another, give %r.", chosen.name, f"{path}#{others[0]}")
    return chosen


def _text(cell: Any, mark: str) -> str:
    if type(cell) is float:
        return as_cell(cell).replace(".", mark)
    # A column of times has some at midnight, which come as plain dates.
    return str(datetime(cell.year, cell.month, cell.day) if type(cell) is date else cell)
