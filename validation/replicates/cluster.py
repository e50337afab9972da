"""Run tasks on a Dask cluster, whose scheduler repeats those of a worker that is lost."""

import threading
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack
from functools import lru_cache
from itertools import islice
from typing import Any

import cloudpickle

from conjugate import InputError

# Enough to keep hundreds of workers busy, without the scheduler holding the whole run.
_IN_FLIGHT = 2000
_LOADING = threading.Lock()


def completed(
    task: Callable[[int], Any], indices: Iterable[int], cluster: Any
) -> Generator[tuple[int, Any]]:
    """Each index with its record, as they finish."""
    try:
        import distributed
    except ImportError:
        raise InputError(
            'a cluster needs Dask: run pip install ".[dask]" in a clone of conjucheck'
        ) from None
    with ExitStack() as stack:
        client = cluster
        if not isinstance(cluster, distributed.Client):
            try:
                client = stack.enter_context(distributed.Client(cluster, set_as_default=False))
            except (OSError, TypeError, ValueError) as error:
                raise InputError(f"cluster {cluster!r:.80} cannot be reached: {error}") from None
        # Scattered data would die with its worker; the result of a task can be made again.
        packed = client.submit(bytes, cloudpickle.dumps(task), pure=False)
        waiting, running = iter(indices), distributed.as_completed(loop=client.loop)
        unfinished = set[Any]()
        stack.callback(lambda: client.cancel(list(unfinished)))

        def submit(count: int) -> None:
            futures = client.map(_run, list(islice(waiting, count)), packed=packed, pure=False)
            unfinished.update(futures)
            running.update(futures)

        submit(_IN_FLIGHT)
        for batch in running.batches():
            yield from client.gather(batch)
            unfinished.difference_update(batch)
            submit(len(batch))


@lru_cache(maxsize=2)
def _unpack(packed: bytes) -> Any:
    """A worker keeps the task, and so compiles its model once."""
    return cloudpickle.loads(packed)


def _run(index: int, packed: bytes) -> tuple[int, Any]:
    with _LOADING:
        task = _unpack(packed)
    return index, task(index)
