"""Run numbered tasks anywhere, and hand back their records in order."""

from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from conjugate import InputError
from mcmc_models.imports import import_quietly
from validation.core import cluster, pools
from validation.core.checkpoint import Checkpoint, Location, stored_records
from validation.core.settings import count

cpu_count = import_quietly("joblib").cpu_count

#: Called with the number of tasks done and their total.
type Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Runner:
    """Where and how a run takes place. None of this changes its result."""

    workers: int | None = None
    #: A Dask client or cluster, or a scheduler's address.
    cluster: Any = None
    checkpoint: Location | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.workers is not None:
            count("workers", self.workers)
            if self.cluster is not None:
                raise InputError("give workers or a cluster, not both: a cluster has its own")
        if self.progress is not None and not callable(self.progress):
            raise InputError(f"progress must be a function of (done, total), not {self.progress!r}")

    @property
    def cores(self) -> int:
        return int(self.workers or cpu_count())

    def completed(
        self,
        task: pools.Task,
        indices: Iterable[int],
        *,
        forkable: bool = True,
        thread_safe: bool = False,
    ) -> Generator[tuple[int, Any]]:
        """Each index with ``task(index)``, as they finish.

        A ``forkable`` task runs in forks of this process, which share its compiled code. Where
        none can be made, a ``thread_safe`` one runs in threads, and any other in fresh processes.
        """
        if self.cluster is not None:
            return cluster.completed(task, indices, self.cluster)
        return pools.completed(task, iter(indices), self.cores, forkable, thread_safe)

    def records(
        self,
        task: pools.Task,
        total: int,
        settings: Mapping[str, Any],
        *,
        forkable: bool = False,
        thread_safe: bool = True,
        is_current: Callable[[Any], bool] = lambda record: True,
        first: int = 0,
    ) -> Generator[Any]:
        """``task(0)`` to ``task(total − 1)``: JSON data that ``settings`` and the index fix.

        A stored record that fails ``is_current`` is computed again. The checkpoint numbers them
        from ``first``, so that one run may keep several sets.
        """
        store = None if self.checkpoint is None else Checkpoint(self.checkpoint, settings)
        ready = {
            place - first: record
            for place, record in stored_records(self.checkpoint).items()
            if first <= place < first + total and is_current(record)
        }
        resumed = frozenset(ready)
        missing = (index for index in range(total) if index not in resumed)
        arrivals = self.completed(task, missing, forkable=forkable, thread_safe=thread_safe)
        report = self.progress or (lambda done, total: None)
        report(len(ready), total)
        with closing(arrivals):
            for index in range(total):
                while index not in ready:
                    arrived, record = next(arrivals)
                    ready[arrived] = record
                    if store:
                        store.add(first + arrived, record)
                    report(index + len(ready), total)
                yield ready.pop(index)
