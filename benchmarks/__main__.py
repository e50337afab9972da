"""Time everything, as Markdown tables: python -m benchmarks [PART]..."""

import os
import platform
import sys
from importlib import import_module

from benchmarks.tables import markdown

PARTS = (
    "exact_speed",
    "sampling_speed",
    "reference_speed",
    "first_verdict",
    "prior_speed",
    "model_prior_speed",
    "trial_speed",
    "sbc_speed",
    "study_scale",
    "scaling",
)


def duration(seconds):
    scale, unit = next(
        pair for pair in ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (0, "")) if seconds >= pair[0]
    )
    return f"{float(f'{seconds / scale:.3g}'):,g} {unit}"


def cells(row):
    start = [row["work"], duration(row["ours"])]
    if not row["theirs"]:
        return [*start, "", "", "", row.get("note", "")]
    ratio, target = row["theirs"] / row["ours"], row["target"]
    met = "" if target is None else f"{target}×"
    if target is not None and ratio < target:
        met += " **missed**"
    return [
        *start,
        f"{row['peer']}: {duration(row['theirs'])}",
        f"{float(f'{ratio:.3g}'):,g}×",
        met,
        row.get("note", ""),
    ]


def table(rows):
    lines = [["work", "ours", "peer", "ratio", "target", "note"], *map(cells, rows)]
    header, *body = zip(
        *(column for column in zip(*lines, strict=True) if any(column[1:])), strict=True
    )
    return markdown(header, body)


if __name__ == "__main__":
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    for part in sys.argv[1:] or PARTS:
        print(f"### {part}\n\n{table(import_module(f'benchmarks.{part}').run())}", flush=True)
