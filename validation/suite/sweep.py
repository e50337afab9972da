"""Find each family's cases, and simulate more of them."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from types import ModuleType

import numpy as np

from conjugate import FAMILIES
from conjugate.arrays import Values
from validation.core.family_files import FILES
from validation.core.seeds import stream
from validation.suite.case import Case, Setting

_SIZES = (1, 2, 5, 30, 200, 9, 100, 3, 50, 12, 1, 60, 4, 20, 2, 150)
_SCALES = (1.0, 1e-6, 1e3, 1e9, 0.02)
_OFFSETS = (0.0, 3.0, -40.0)
# The prior's strength for n observations, and its distance from the truth.
_ATTITUDES: dict[str, tuple[Callable[[int], float], float]] = {
    "vague": (lambda n: 0.05, 0.0),
    "moderate": (lambda n: 4.0, 0.0),
    "dominant": (lambda n: 30.0 * min(n, 10**6), 0.0),
    "conflicting": (lambda n: 10.0, 5.0),
}


def cases_module(family: str) -> ModuleType:
    return import_module(f"validation.suite.cases.{FILES[FAMILIES[family]]}")


def textbook_cases(family: str) -> list[Case]:
    return list(getattr(cases_module(family), "published", list)())


def simulate(
    family: str, setting: Setting, rng: np.random.Generator, name: str = ""
) -> tuple[Case, Values]:
    """A case, and the true values behind its data."""
    swept = cases_module(family).swept
    prior, design = swept(setting)
    truth = swept(replace(setting, strength=20.0, conflict=0.0))[0].sample(rng=rng)
    return Case(name, prior, prior.simulate(truth, setting.n, rng, **design)), truth


def simulated_case(family: str, index: int, seed: int) -> Case:
    """Sizes, priors, scales and designs go round cycles of different lengths, and so mix."""
    sizes = getattr(cases_module(family), "SIZES", _SIZES)
    n, attitude = sizes[index % len(sizes)], list(_ATTITUDES)[(index + index // len(sizes)) % 4]
    strength, conflict = _ATTITUDES[attitude]
    scale, offset = _SCALES[index % len(_SCALES)], _OFFSETS[index % len(_OFFSETS)]
    setting = Setting(n, strength(n), scale, offset, conflict, index + index // 4)
    name = f"{family} {index + 1}: n = {n:,}, {attitude} prior"
    if has_scale(family, setting) and scale != 1:
        name += f", scale {scale:g}"
    return simulate(family, setting, stream(seed, family, index), name)[0]


def has_scale(family: str, setting: Setting) -> bool:
    proper = replace(setting, strength=4.0)
    swept = cases_module(family).swept
    return bool(swept(replace(proper, scale=1.0))[0] != swept(replace(proper, scale=2.0))[0])
