"""The bytes of a file or of standard input, within the size limit, and their text."""

import os
import sys
from pathlib import Path
from typing import BinaryIO

import chardet

from conjucheck.files.text import printable
from conjugate.errors import InputError

MAX_BYTES = 2**30
# Unicode and the common Windows code pages. More candidates make short files guess wrong.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp932", "cp949", "gb18030"),
)


def display_name(source: str) -> str:
    return "standard input" if source == "-" else printable(source)


def read_bytes(source: str) -> bytes:
    name = display_name(source)
    try:
        if source != "-":
            with Path(source).open("rb") as file:
                check_size(name, os.fstat(file.fileno()).st_size, MAX_BYTES)
                data = _read_within_limit(name, file)
        elif sys.stdin is None or sys.stdin.isatty():
            raise InputError(f"{name}: nothing is piped in. Pipe the data, or name a file.")
        else:
            data = _read_within_limit(name, sys.stdin.buffer)
    except OSError as error:
        raise InputError(f"{name}: cannot be read ({error.strerror}). Check the path.") from None
    if not data or data.isspace():
        raise InputError(f"{name}: the file is empty. Check that it was saved completely.")
    return data


def check_size(name: str, size: int, limit: int, fix: str = "Keep only what you need.") -> None:
    if size > limit:
        raise InputError(f"{name}: holds more than the limit of {limit / 2**20:,.0f} MiB. {fix}")


def as_utf8(name: str, data: bytes) -> bytes:
    """The file's text in UTF-8, without a byte-order mark and with ``\\n`` ending each line."""
    found = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data))
    if found["encoding"] is None:
        raise InputError(f"{name}: is not a text file or a workbook. Save it as CSV or xlsx.")
    data = data.decode(found["encoding"], "replace").lstrip("\ufeff").encode()
    if b"\r" in data:
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data.removesuffix(b"\x1a")  # the end-of-file mark of DOS


def _read_within_limit(name: str, stream: BinaryIO) -> bytes:
    # A pipe has no size to ask for, so count while reading.
    blocks, size = [], 0
    while block := stream.read(2**24):
        size += len(block)
        check_size(name, size, MAX_BYTES)
        blocks.append(block)
    return b"".join(blocks)
