"""How the lines of a text file divide into cells."""

import csv
import re

from clevercsv import Detector

from conjucheck.files.numerals import is_number, is_value
from conjucheck.files.text import quoted
from conjugate.errors import InputError

_SNIFFED_LINES = 30
_SNIFFED_CHARACTERS = 20_000


def find_separator(name: str, lines: list[str], decimal: str | None) -> str:
    """The separator of a file that opens with these lines; empty if it has one column."""
    numbered = [
        (number, line)
        for number, line in enumerate(lines, 1)
        if line.strip() and not line.startswith("# ")
    ]
    sample = "\n".join(line for _, line in numbered[:_SNIFFED_LINES])[:_SNIFFED_CHARACTERS]
    dialect = Detector().detect(sample, delimiters=list(",;\t| "), method="consistency")
    separator = (dialect.delimiter or "") if dialect else ","
    if separator not in (",", " "):
        return separator

    # Commas and spaces also occur inside numbers and names: "Wing length" above 1,64 and 1,7.
    texts = [line.strip() for _, line in numbered]
    values = [re.sub(r'^"([^"]*)"$', r"\1", text) for text in texts]
    start = next((i for i, value in enumerate(values) if is_number(value)), None)
    widths = [len(next(csv.reader([text], delimiter=separator))) for text in texts]
    if start is None:
        return "" if widths[0] == 1 and separator == " " else separator
    body, above = widths[start:], widths[start - 1] if start else 0
    inside_table = start > 1 and widths[start - 2] == above > 1 and values[start - 1][-1:].isdigit()
    if inside_table or 2 * sum(map(is_value, values[start:])) < len(body):
        return separator
    if decimal == separator or above == 1:
        return ""
    if above:
        return separator if above in body else ""
    # Without a header, 1,5 may be two columns, unless a line has one cell or reads like 1,05.
    if 1 in body or any(re.search(r",0\d", value) for value in values):
        return ""
    if decimal is None:
        raise InputError(
            f"{name}, line {numbered[0][0]}: {quoted(texts[0])} could be one number or two "
            "columns. If it is one number, name its decimal mark with --decimal; "
            "if not, add a header."
        )
    return ""
