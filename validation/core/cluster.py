"""Run tasks on a Dask cluster, whose scheduler repeats those of a worker that is lost."""

import logging
import re
import threading
import traceback
from collections.abc import Callable, Generator, Iterable, Iterator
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
                client = distributed.Client(cluster, set_as_default=False)
            except (OSError, TypeError, ValueError) as error:
                raise InputError(f"cluster {cluster!r:.80} cannot be reached: {error}") from None
            stack.callback(_close, client)
        try:
            yield from _submitted(distributed, client, cloudpickle.dumps(task), iter(indices))
        except Exception as error:
            raise InputError(_explained(error)) from error


def _close(client: Any) -> None:
    """A client that has lost its scheduler would log a traceback."""
    logger = logging.getLogger("distributed.client")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        client.close()
    finally:
        logger.setLevel(level)


def _submitted(
    distributed: Any, client: Any, task: bytes, waiting: Iterator[int]
) -> Generator[tuple[int, Any]]:
    # Scattered data would die with its worker; the result of a task can be made again.
    packed = client.submit(bytes, task, pure=False)
    running, unfinished = distributed.as_completed(loop=client.loop), set[Any]()

    def submit(count: int) -> None:
        futures = client.map(_run, list(islice(waiting, count)), packed=packed, pure=False)
        unfinished.update(futures)
        running.update(futures)

    try:
        submit(_IN_FLIGHT)
        for batch in running.batches():
            yield from client.gather(batch)
            unfinished.difference_update(batch)
            submit(len(batch))
    finally:
        if client.status == "running":
            client.cancel(list(unfinished))


def _explained(error: Exception) -> str:
    cause = f"{type(error).__name__}: {str(error).strip().partition('\n')[0]:.200}"
    # The scheduler sends its own traceback as text.
    if missing := re.search(r"No module named (\S+)", "".join(traceback.format_exception(error))):
        return (
            f"the cluster lacks the module {missing[1]}. Install this version of conjucheck, and "
            "all that your model imports, on the scheduler and on every worker"
        )
    return (
        f"the cluster stopped before the run was done ({cause}). Start it again; "
        "a checkpoint keeps the finished work"
    )


@lru_cache(maxsize=2)
def _unpack(packed: bytes) -> Any:
    """A worker keeps the task, and so compiles its model once."""
    return cloudpickle.loads(packed)


def _run(index: int, packed: bytes) -> tuple[int, Any]:
    with _LOADING:
        task = _unpack(packed)
    return index, task(index)
