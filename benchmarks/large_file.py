"""Time and peak memory of reading a large CSV file: ``python benchmarks/large_file.py``."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

BLOCK_ROWS = 10_000
READER = """
import resource, sys
from conjucheck.files.table import read_columns
rows = len(read_columns(sys.argv[1], ["y"], ["group"]).rows)
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(rows, peak * (1 if sys.platform == "darwin" else 1024))
"""


def run(sizes: Sequence[int] = (1_000_000, 10_000_000)) -> list[dict[str, float]]:
    """Read each size in a fresh process, so that imports count and peaks do not carry over."""
    values = np.random.default_rng(1).normal(80, 5, BLOCK_ROWS)
    block = "".join(f"{'ABC'[i % 3]},{value:.6f}\n" for i, value in enumerate(values))
    results = []
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "data.csv")
            with path.open("w") as file:
                file.writelines(["group,y\n", *[block] * (size // BLOCK_ROWS)])
            start = time.perf_counter()
            output = subprocess.check_output([sys.executable, "-c", READER, path])
            seconds = time.perf_counter() - start
            rows, peak = map(int, output.split())
            results.append(
                {
                    "rows": rows,
                    "file_mib": round(path.stat().st_size / 2**20, 1),
                    "seconds": round(seconds, 2),
                    "peak_mib": round(peak / 2**20),
                }
            )
    return results


if __name__ == "__main__":
    print(json.dumps(run(), indent=2))
