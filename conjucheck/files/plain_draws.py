"""Draws from a table with a column for each variable, and perhaps for chain and draw."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from conjucheck.files.cells import Floats, Table, distinct, is_empty
from conjucheck.files.chains import DrawsFile, assemble, split_label
from conjucheck.files.header import find_column, name_key
from conjucheck.files.numerals import holds_numbers, parse_numbers
from conjucheck.files.text import quoted
from conjugate.errors import InputError

CHAIN_NAMES = (".chain", "chain")
# R's posterior counts .iteration within a chain and .draw across chains.
DRAW_NAMES = (".iteration", ".draw", "draw", "iteration", "iter")


def read_plain_draws(table: Table, decimal: str | None) -> DrawsFile:
    order = _row_order(table, decimal)
    columns = variable_columns(table, decimal, ignored=CHAIN_NAMES + DRAW_NAMES)
    return assemble(table.name, [(label, values[order]) for label, values in columns])


def variable_columns(
    table: Table, decimal: str | None, ignored: tuple[str, ...] = ()
) -> Iterator[tuple[str, Floats]]:
    """Each named column of numbers. Text is passed over, unless it is an entry of an array."""
    for index, (label, cells) in enumerate(zip(table.header, table.columns, strict=True)):
        if not label or name_key(label) in ignored:
            continue
        try:
            values, _ = parse_numbers(table, index, decimal, finite=False)
            if np.isnan(values).any():
                _refuse_gaps(table, index)
        except InputError:
            if split_label(label)[1] or holds_numbers(cells):
                raise
        else:
            yield label, values


def _row_order(table: Table, decimal: str | None) -> NDArray[np.intp]:
    """The table's row for each (chain, draw)."""
    chain_names, chains = [""], np.zeros(len(table.rows), np.intp)
    if (column := _find(table, CHAIN_NAMES)) is not None:
        texts, codes = distinct(table.columns[column])
        chain_names = sorted(texts, key=lambda text: (len(text), text))  # 2 before 10
        position = {text: index for index, text in enumerate(chain_names)}
        chains = np.array([position[text] for text in texts])[codes]
    draws = np.arange(len(chains), dtype=np.float64)
    if (column := _find(table, DRAW_NAMES)) is not None:
        draws = parse_numbers(table, column, decimal)[0]

    order = np.lexsort((draws, chains))
    repeated = (np.diff(chains[order]) == 0) & (np.diff(draws[order]) == 0)
    if repeated.any():
        first, second = order[repeated.argmax() :][:2]
        raise table.error(
            second,
            f"has the same chain and draw as {table.place(first)}. Give each draw one row, "
            "with a chain column and a column for each variable.",
        )
    lengths = np.bincount(chains)
    if lengths.min() != lengths.max():
        raise InputError(
            f"{table.name}: the chains are ragged: chain {quoted(chain_names[lengths.argmin()])} "
            f"has {lengths.min()} draws and chain {quoted(chain_names[lengths.argmax()])} has "
            f"{lengths.max()}. Check that the file is complete, or cut them to one length."
        )
    return order.reshape(len(lengths), -1)


def _find(table: Table, names: tuple[str, ...]) -> int | None:
    keys = set(map(name_key, table.header))
    column = next((find_column(table, name) for name in names if name in keys), None)
    if column is not None:
        _refuse_gaps(table, column)
    return column


def _refuse_gaps(table: Table, column: int) -> None:
    if (empty := is_empty(table.columns[column])).any():
        raise table.error(
            int(empty.argmax()),
            f"column {quoted(table.header[column])} is empty. Every draw needs a value: "
            "check that the file is complete.",
        )
