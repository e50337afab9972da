"""One sheet of a workbook as a table of cells."""

import csv
import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum

from conjucheck.files.cells import Table
from conjucheck.files.delimited import HEAD_LINES, split_table
from conjucheck.files.header import name_key
from conjucheck.files.numerals import is_number
from conjucheck.files.source import check_size
from conjucheck.files.text import listed, quoted
from conjugate.errors import InputError

MAX_UNPACKED_BYTES = 2**28


def read_sheet(
    name: str, data: bytes, wanted: Sequence[str], sheet: str | None, decimal: str | None
) -> Table:
    try:
        size = len(data)
        if data.startswith(b"PK"):
            size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        check_size(f"{name}, unpacked", size, MAX_UNPACKED_BYTES, "Save the sheet as CSV.")
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        titles = [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        title = _named(name, titles, sheet) if sheet else _with_data(name, book, titles, wanted)
        text = io.StringIO()
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(_rows(book, title, decimal))
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{name}: cannot be opened as a workbook ({quoted(str(error))}). "
            "Save it again as xlsx or CSV, without a password."
        ) from None
    name = f"{name}, sheet {quoted(title)}"
    table = split_table(name, text.getvalue().encode(), "\t", wanted, is_sheet=True)
    if sheet is None and len(titles) > 1:
        return replace(table, notes=(f"The data are from sheet {quoted(title)}.", *table.notes))
    return table


def _named(name: str, titles: list[str], sheet: str) -> str:
    for title in sorted(titles, key=lambda title: title != sheet):
        if name_key(title) == name_key(sheet):
            return title
    raise InputError(f"{name}: no sheet is named {quoted(sheet)}. Choose from {listed(titles)}.")


def _with_data(name: str, book: CalamineWorkbook, titles: list[str], wanted: Sequence[str]) -> str:
    """The one sheet with numbers, or else the one that also has the wanted columns."""
    if len(titles) == 1:
        return titles[0]
    heads = {t: {cell for row in _rows(book, t, None, HEAD_LINES) for cell in row} for t in titles}
    found = [title for title in titles if any(map(is_number, heads[title]))]
    if len(found) > 1:
        keys = set(map(name_key, wanted))
        found = [title for title in found if keys <= set(map(name_key, heads[title]))]
    if len(found) != 1:
        cause = "several sheets hold data" if found else "no sheet holds the columns asked for"
        raise InputError(f"{name}: {cause}. Choose with --sheet, from {listed(found or titles)}.")
    return found[0]


def _rows(
    book: CalamineWorkbook, title: str, decimal: str | None, limit: int | None = None
) -> list[list[str]]:
    sheet = book.get_sheet_by_name(title, load_merged_cells=False)
    rows = sheet.to_python(nrows=limit, preserve_errors=True)
    blank_rows: list[list[str]] = [[]] * (sheet.start[0] if sheet.start else 0)
    return blank_rows + [[_cell_text(cell, decimal) for cell in row] for row in rows]


def _cell_text(cell: object, decimal: str | None) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        # A stored 1.234 is never a thousand and more; a fourth decimal says so.
        if text[-4:-3] == "." and re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text):
            text += "0"
        return text.replace(".", decimal or ".")
    if isinstance(cell, CellError):
        return cell.value
    # One line a row, so that line numbers are the sheet's row numbers.
    return " ".join(str(cell).splitlines())
