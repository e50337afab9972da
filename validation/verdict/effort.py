"""How hard to sample, and to what standard."""

from dataclasses import dataclass
from importlib.util import find_spec

from conjugate import InputError
from validation.core.seeds import resolve_seed
from validation.core.settings import MOST_STEPS, count, fraction
from validation.verdict.draws.result import Standard

SAMPLERS = ("nutpie", "pymc", "metropolis", "slice", "numpyro")
FALSE_ALARM = 0.001
#: For draws of a given number, and for runs that can draw more until decided.
FIXED_TOLERANCE, OWN_TOLERANCE = 0.15, 0.05


def standard(tolerance: float, false_alarm: float, approximate: bool = False) -> Standard:
    tolerance = fraction("tolerance", tolerance, 1)
    return Standard(tolerance, fraction("false_alarm", false_alarm, 0.2), approximate=approximate)


def require_sampler(name: str) -> str:
    if name not in SAMPLERS:
        raise InputError(f"there is no sampler {name!r}; choose from {', '.join(SAMPLERS)}")
    if name == "numpyro" and find_spec("numpyro") is None:
        raise InputError(
            'NumPyro is an optional extra: run pip install ".[numpyro]" in a clone of conjucheck'
        )
    return name


@dataclass(frozen=True)
class Effort:
    standard: Standard
    seed: int
    sampler: str = "nutpie"
    chains: int = 4
    #: None draws more until the verdict is decided.
    draws: int | None = None
    tune: int = 1000

    @classmethod
    def checked(
        cls,
        draws: int | None,
        chains: int,
        seed: int | None,
        tolerance: float | None,
        false_alarm: float,
        sampler: str,
        tune: int,
    ) -> "Effort":
        if tolerance is None:
            tolerance = OWN_TOLERANCE if draws is None else FIXED_TOLERANCE
        effort = cls(
            standard(tolerance, false_alarm),
            resolve_seed(seed),
            require_sampler(sampler),
            count("chains", chains),
            None if draws is None else count("draws", draws),
            count("tune", tune),
        )
        count(
            "chains × (tune + draws)",
            effort.chains * (effort.tune + (effort.draws or 0)),
            most=MOST_STEPS,
        )
        return effort
