"""Run tasks on this machine's cores.

Threads share one compiled model and need no ``__main__`` guard. The heavy parts (nutpie, and
NumPy's and SciPy's loops) release the interpreter lock.
"""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from itertools import islice
from typing import Any


def completed(
    task: Callable[[int], Any], indices: Iterable[int], workers: int
) -> Generator[tuple[int, Any]]:
    """Each index with its record, as they finish."""
    waiting, pool = iter(indices), ThreadPoolExecutor(workers)
    try:
        running = {pool.submit(task, index): index for index in islice(waiting, 2 * workers)}
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
                running |= {pool.submit(task, index): index for index in islice(waiting, 1)}
    finally:
        pool.shutdown(cancel_futures=True)
