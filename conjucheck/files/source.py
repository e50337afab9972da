"""A file or standard input: what the user says about it, its bytes and its text."""

import gzip
import io
import sys
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import chardet

from conjucheck.files.text import printable
from conjugate.errors import InputError

MAX_BYTES = 2**30
# Unicode and the common Windows code pages. More candidates make short files guess wrong.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp932", "cp949", "gb18030"),
)


@dataclass
class UserFile:
    """Options that are left out are found from the file. Readers add to ``notes``."""

    path: str  # "-" for standard input
    sep: str | None = None  # empty for a single column
    encoding: str | None = None
    skip: tuple[range, ...] = ()  # lines or sheet rows, counted from 1
    decimal: str | None = None
    sheet: str | None = None
    prefix: str = "--"  # of the options that set sep, encoding and skip for this file
    unit: str = "line"  # what the user counts: "line" or "row"
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.name = "standard input" if self.path == "-" else printable(self.path)
        #: The number of lines above the table, if the user gave it.
        self.top = max((lines.stop - 1 for lines in self.skip if lines.start == 1), default=None)
        flag = self.prefix
        self.hint = f"If the file was misread, set {flag}sep, {flag}encoding or {flag}skip."

    def error(self, message: str, number: int | None = None) -> InputError:
        place = "" if number is None else f", {self.unit} {number}"
        return InputError(f"{self.name}{place}: {message}")

    def check_size(self, size: int, limit: int | None = None) -> None:
        if size > (limit := limit or MAX_BYTES):
            raise self.error(f"holds more than the limit of {limit >> 20:,} MiB. Make it smaller.")

    def read(self) -> bytes:
        if self.path == "-" and (sys.stdin is None or sys.stdin.isatty()):
            raise self.error("nothing is piped in. Pipe the data, or name a file.")
        try:
            if self.path != "-":
                self.check_size(Path(self.path).stat().st_size)
            with sys.stdin.buffer if self.path == "-" else Path(self.path).open("rb") as file:
                data = file.read(MAX_BYTES + 1)  # a pipe has no size to ask for
            if data.startswith(b"\x1f\x8b"):
                data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise self.error("is a truncated or damaged gzip file. Save it again.") from None
        except OSError as error:
            raise self.error(f"cannot be read ({error.strerror}). Check the path.") from None
        self.check_size(len(data))
        if not data or data.isspace():
            raise self.error("the file is empty. Check that it was saved completely.")
        return data

    def as_utf8(self, data: bytes) -> bytes:
        """The text in UTF-8, without a byte-order mark and with ``\\n`` ending each line."""
        encoding = (
            self.encoding
            or (chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data))["encoding"])
        )
        try:
            data = data.decode(encoding or "utf-8").lstrip("\ufeff").encode()
        except UnicodeError:
            raise self.error(f"is not text in {encoding or 'UTF-8'}. {self.hint}") from None
        if b"\r" in data:
            data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        return data.removesuffix(b"\x1a")  # the end-of-file mark of DOS
