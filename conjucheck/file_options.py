"""The options that say how a file is laid out."""

from __future__ import annotations

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from conjucheck.files.source import UserFile

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "none": ""}


def add_file_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading files (found from the file by default)").add_argument
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--sep", type=_separator, metavar="MARK", help="one character, tab, space or none")
    add("--encoding", type=_encoding, metavar="NAME", help="such as utf-8 or cp1253")
    add(
        "--skip",
        type=_lines,
        action="append",
        metavar="N|A-B",
        help="leave out the first N lines or rows, or those from A to B",
    )


def add_draws_options(parser: ArgumentParser) -> None:
    """For a command that reads draws and perhaps a data file too."""
    about = "With --data, --sep, --encoding and --skip describe the data, and these the draws."
    add = parser.add_argument_group("reading draws", about).add_argument
    add("--draws-sep", type=_separator, metavar="MARK")
    add("--draws-encoding", type=_encoding, metavar="NAME")
    add("--draws-skip", type=_lines, action="append", metavar="N|A-B")


def file_source(path: str, args: Namespace) -> UserFile:
    from conjucheck.files.source import UserFile

    return UserFile(path, args.sep, args.encoding, tuple(args.skip or ()), args.decimal, args.sheet)


def draws_source(path: str, args: Namespace) -> UserFile:
    """The plain options describe the draws when nothing else is read."""
    from conjucheck.files.source import UserFile

    own = (args.draws_sep, args.draws_encoding, args.draws_skip)
    if args.data is None and own == (None, None, None):
        return file_source(path, args)
    skip = tuple(args.draws_skip or ())
    return UserFile(
        path, args.draws_sep, args.draws_encoding, skip, args.decimal, prefix="--draws-"
    )


def _separator(text: str) -> str:
    mark = _SEPARATORS.get(text.lower(), text)
    if len(mark) > 1 or not mark.isascii() or mark in ('"', "\n", "\r"):
        raise ArgumentTypeError("give one ASCII character, or tab, space or none")
    return mark


def _encoding(text: str) -> str:
    try:
        "a".encode(text)
    except (LookupError, ValueError):
        raise ArgumentTypeError(f"there is no encoding {text!r}; try utf-8 or cp1252") from None
    return text


def _lines(text: str) -> range:
    if re.fullmatch("[0-9]{1,10}", text):
        return range(1, int(text) + 1)
    found = re.fullmatch("([0-9]{1,10})-([0-9]{1,10})", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise ArgumentTypeError("give a number of lines, such as 3, or a range, such as 2-3")
    return range(int(found[1]), int(found[2]) + 1)
