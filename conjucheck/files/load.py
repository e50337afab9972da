"""A file's bytes as a table, by what they hold and not by the file's extension."""

from collections.abc import Sequence

from conjucheck.files.cells import Table
from conjucheck.files.delimited import read_text
from conjucheck.files.source import as_utf8
from conjugate.errors import InputError


def is_workbook(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def load_table(
    name: str, data: bytes, wanted: Sequence[str], sheet: str | None, decimal: str | None
) -> Table:
    if is_workbook(data):
        from conjucheck.files.workbook import read_sheet

        return read_sheet(name, data, wanted, sheet, decimal)
    if sheet is not None:
        raise InputError(f"{name}: is not a workbook, so it has no sheets. Leave out --sheet.")
    data = as_utf8(name, data)
    return read_text(name, data, wanted, decimal)
