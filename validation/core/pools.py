"""Run tasks on this machine's cores. No kind of pool needs a ``__main__`` guard."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator
from concurrent import futures
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, islice
from typing import Any

import cloudpickle
from threadpoolctl import threadpool_limits

from conjugate import InputError

type Task = Callable[[int], Any]
type Submit = Callable[[list[int]], futures.Future[Any]]

#: Their threads do not survive a fork. Nor do JAX's, which it starts at its first use.
_UNFORKABLE = ("tensorflow", "torch", "polars", "juliacall")

#: Seconds of work before fresh processes, which must import everything, are worth starting.
_PATIENCE = 1.0

#: Young collections between two full ones.
_SELDOM = 200

_task_of_this_process: Task


def completed(
    task: Task, indices: Iterator[int], workers: int, forkable: bool, thread_safe: bool
) -> Generator[tuple[int, Any]]:
    """Each index with its record, as they finish."""
    first = list(islice(indices, workers))
    workers, indices = len(first), chain(first, indices)
    has_children = not multiprocessing.current_process().daemon
    if workers <= 1 or not (has_children or thread_safe):
        yield from ((index, task(index)) for index in indices)
    elif has_children and forkable and _can_fork():
        with _processes(task, workers) as submit:
            yield from _batched(submit, indices, workers)
    elif thread_safe:
        with _threads(task, workers) as submit:
            yield from _batched(submit, indices, workers, aim=0)
    else:
        yield from _in_fresh_processes(task, indices, workers)


@contextmanager
def sharing_cores() -> Iterator[None]:
    """Make this process compute as a worker does, and ready it for compiling and forking.

    BLAS rounds differently with another number of threads. And the garbage collector would scan
    all that has been imported, again and again, and make each fork copy it.
    """
    gc.freeze()
    usual = gc.get_threshold()
    # Compiling leaves millions of live objects, which a full collection takes a second to scan.
    gc.set_threshold(usual[0], usual[1], _SELDOM)
    try:
        with threadpool_limits(1):
            yield
    finally:
        gc.set_threshold(*usual)
        gc.unfreeze()


def _can_fork() -> bool:
    jax = sys.modules.get("jax._src.xla_bridge")
    threaded = any(name in sys.modules for name in _UNFORKABLE)
    return (
        sys.platform == "linux" and not threaded and not (jax and getattr(jax, "_backends", True))
    )


def _in_fresh_processes(
    task: Task, indices: Iterator[int], workers: int
) -> Generator[tuple[int, Any]]:
    """This process works on until they are ready, and to the end if the task cannot reach them."""
    started = time.perf_counter()
    for index in indices:
        yield index, task(index)
        if time.perf_counter() - started > _PATIENCE:
            break
    else:
        return
    try:
        packed = cloudpickle.dumps(task)
    except Exception:
        packed = b""
    with _processes(packed, workers) as submit:
        probe = submit([])
        for index in indices:
            yield index, task(index)
            if probe.done() and probe.exception() is None:
                yield from _batched(submit, indices, workers)


def _batched(
    submit: Submit, indices: Iterator[int], workers: int, aim: float = 0.03
) -> Generator[tuple[int, Any]]:
    """Quick tasks go to a worker in batches that take about ``aim`` seconds."""
    size, running = 1, set[futures.Future[Any]]()
    while True:
        while len(running) < 2 * workers and (batch := list(islice(indices, size))):
            running.add(submit(batch))
        if not running:
            return
        done, running = futures.wait(running, return_when=futures.FIRST_COMPLETED)
        for future in done:
            records, seconds = future.result()
            size = max(1, min(2 * size, int(aim * len(records) / seconds)))
            yield from records


def _run(task: Task | None, batch: list[int]) -> tuple[list[tuple[int, Any]], float]:
    task, started = task or _task_of_this_process, time.perf_counter()
    records = [(index, task(index)) for index in batch]
    return records, time.perf_counter() - started + 1e-6


@contextmanager
def _threads(task: Task, workers: int) -> Iterator[Submit]:
    pool = futures.ThreadPoolExecutor(workers)
    try:
        yield lambda batch: pool.submit(_run, task, batch)
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _processes(task: Task | bytes, workers: int) -> Iterator[Submit]:
    """A fork inherits the task with its machine code. A fresh process is sent it pickled."""
    from joblib.externals import loky

    adopt = partial(_adopt, task, os.getpid())
    if callable(task):
        pool = futures.ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), adopt)
    else:
        pool = loky.ProcessPoolExecutor(workers, initializer=adopt)
    try:
        # Python warns of forking beside any thread, BLAS's too, though BLAS prepares for it.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            pool.submit(int)
        yield lambda batch: pool.submit(_run, None, batch)
    except futures.BrokenExecutor as error:
        raise InputError(
            "a worker process died, as when memory runs out. Try fewer workers"
        ) from error
    finally:
        for process in list(pool._processes.values()):
            process.terminate()
        pool.shutdown()


def _adopt(task: Task | bytes, parent: int) -> None:
    global _task_of_this_process
    # The parent's probe finds out if this fails.
    with suppress(Exception):
        _task_of_this_process = task if callable(task) else cloudpickle.loads(task)
    threadpool_limits(1)
    # The parent answers Ctrl-C for all.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    # On Windows a launcher may stand between the two, and an orphan keeps its parent's number.
    if os.name == "posix":
        threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)
