"""Draws from a table with a column for each variable, and perhaps for chain and draw."""

from functools import partial

import numpy as np
import pyarrow.compute as pc

from conjucheck.files.cells import Column, FileTable, Floats, Integers, distinct, is_empty, matches
from conjucheck.files.chains import Readers, with_arrays
from conjucheck.files.header import find_column, name_key
from conjucheck.files.numerals import parse_numbers
from conjucheck.files.text import quoted

CHAIN_NAMES = (".chain", "chain", "chainid", "walker")
# R's posterior counts .iteration within a chain and .draw across chains.
DRAW_NAMES = (".iteration", ".draw", "draw", "iteration", "iter")
# ArviZ's dataset_to_dataframe labels a row "(chain, draw)", perhaps with NumPy's types spelled out.
_PAIR = r"\((?:np\.\w+\()?(\d+)\)?, ?(?:np\.\w+\()?(\d+)\)?\)"


def column_readers(table: FileTable, order: Integers) -> Readers:
    """``order`` holds the table's row for each (chain, draw)."""

    def read(label: str) -> Floats:
        column = find_column(table, label)
        values = parse_numbers(table, column, finite=False)
        if np.isnan(values).any():
            _refuse_gaps(table, column)
        return values[order]

    counters = ("", *CHAIN_NAMES, *DRAW_NAMES)
    labels = [column.name for column in table.columns if name_key(column.name) not in counters]
    return with_arrays(table.source, {label: partial(read, label) for label in labels})


def row_order(table: FileTable) -> Integers:
    """The table's row for each (chain, draw)."""
    if not len(table.rows):
        raise table.source.error("has no draws below its header. Check that it is complete.")
    chain_names, chains = [""], np.zeros(len(table.rows), np.intp)
    if chain := _find(table, CHAIN_NAMES, r"\1"):
        texts, codes = distinct(chain.text)
        chain_names = sorted(texts, key=lambda text: (len(text), text))  # 2 before 10
        position = {text: index for index, text in enumerate(chain_names)}
        chains = np.array([position[text] for text in texts])[codes]
    draws = np.arange(len(chains), dtype=np.float64)
    if draw := _find(table, DRAW_NAMES, r"\2"):
        draws = parse_numbers(table, draw)

    order = np.lexsort((draws, chains))
    repeated = (np.diff(chains[order]) == 0) & (np.diff(draws[order]) == 0)
    if repeated.any():
        first, second = order[repeated.argmax() :][:2]
        fix = "Give each draw one row, with a chain column and a column for each variable."
        earlier = f"{table.source.unit} {table.rows[first]}"
        raise table.error(second, f"has the same chain and draw as {earlier}. {fix}")
    lengths = np.bincount(chains)
    if lengths.min() != lengths.max():
        raise table.source.error(
            f"the chains are ragged: chain {quoted(chain_names[lengths.argmin()])} has "
            f"{lengths.min()} draws and another {lengths.max()}. Cut them to one length."
        )
    return order.reshape(len(lengths), -1)


def _find(table: FileTable, names: tuple[str, ...], part_of_pair: str) -> Column | None:
    keys = {name_key(column.name) for column in table.columns}
    if name := next((name for name in names if name in keys), None):
        return _refuse_gaps(table, find_column(table, name))
    index = table.columns[0]
    if name_key(index.name) in ("", "sample", "index") and matches(index.text, _PAIR).all():
        return Column(index.name, pc.replace_substring_regex(index.text, _PAIR, part_of_pair))
    return None


def _refuse_gaps(table: FileTable, column: Column) -> Column:
    if (empty := is_empty(column.text)).any():
        fix = f"Fill it, or leave out a second header row with {table.source.prefix}skip."
        raise table.error(int(empty.argmax()), f"column {quoted(column.name)} is empty. {fix}")
    return column
