"""Share out the work of the suite so that little is compiled twice, and no core waits."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

from conjugate import FAMILIES, NormalInverseGamma, NormalKnownVariance
from validation.suite import sweep
from validation.suite.integration_section import integrate_family
from validation.suite.planning import Planned
from validation.suite.properties import OF_THE_MODEL, PROPERTIES
from validation.suite.property_run import check_property
from validation.suite.risk_section import run_risk_section
from validation.verdict.draws.result import Standard

_CASES_IN_A_TASK = 6
_RISK_FAMILIES = {NormalKnownVariance.__name__, NormalInverseGamma.__name__}
INTEGRATE, RISK = "integrate", "risk"

#: Pieces of work for one core, each under the key of its outcome.
type Task = dict[object, Callable[[], Any]]


def tasks_for(
    planned: list[Planned], families: list[str], seed: int, standard: Standard, whole: bool
) -> list[Task]:
    """With ``whole`` families, all that needs a family's models runs on the core that built them.

    The quick tasks come last, and fill the time until the slowest core is done.
    """
    on_models: dict[str, Task] = {}
    quick: list[Task] = []
    for family in families:
        on_models[family] = {(family, INTEGRATE): partial(integrate_family, family, seed)}
        quick.append({})
        for name in PROPERTIES if family in FAMILIES else ():
            task = on_models[family] if name == OF_THE_MODEL else quick[-1]
            task[family, name] = partial(check_property, name, family, seed)
    if _RISK_FAMILIES.intersection(families):
        quick.insert(0, {RISK: partial(run_risk_section, seed, standard.false_alarm)})
    tasks = []
    for batch in _batches(planned, seed, whole):
        cases: Task = {each: partial(each.run, seed, standard) for each in batch}
        tasks.append(cases | (on_models.pop(batch[0].family, {}) if whole else {}))
    return [*tasks, *on_models.values(), *quick]


def _batches(planned: list[Planned], seed: int, whole: bool) -> list[tuple[Planned, ...]]:
    """One batch of every family comes first, largest first, so that each compiles on one core."""
    queues: dict[tuple[str, str], list[Planned]] = {}
    for each in planned:
        queues.setdefault((each.family, each.sampler), []).append(each)
    keyed = []
    for (family, sampler), queue in queues.items():
        size = 1 if sampler != "nutpie" else len(queue) if whole else _CASES_IN_A_TASK
        parameters = 3
        if family in FAMILIES:
            prior = sweep.simulated_case(family, 0, seed).prior
            parameters = len(prior.labels) + len(getattr(prior, "components", ()))
        keyed += [
            ((i, -parameters, -len(queue)), tuple(queue[i : i + size]))
            for i in range(0, len(queue), size)
        ]
    return [batch for _, batch in sorted(keyed, key=lambda pair: pair[0])]


def run_quietly(tasks: list[Task], index: int) -> dict[object, Any]:
    with warnings.catch_warnings(action="ignore"):
        return {key: work() for key, work in tasks[index].items()}
