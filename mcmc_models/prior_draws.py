"""Draws from the prior that a model's density states, which running it forwards may not give.

A transform such as an ordering, or a Potential, reshapes the prior of some variables, and others
have no random method. These and their ancestors, the knot, are drawn together: by sorting or
rejection where that works, and otherwise by MCMC on their prior. The rest then follow forwards.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache

import numpy as np
from arviz_stats.base import array_stats
from pymc.distributions.continuous import FlatRV, HalfFlatRV
from pytensor.graph.traversal import ancestors

from mcmc_models.compiler.forward import Forward, Rows, lineage
from mcmc_models.compiler.graphs import Array, Tensor
from mcmc_models.compiler.program import Program, Target
from mcmc_models.copies import rebuilt
from mcmc_models.errors import ModelError, SamplerError, first_line
from mcmc_models.prior_parts import prior_potentials, restricted
from mcmc_models.samplers import Run, sample

#: Rejection finds its bound from this many blocks of proposals, and is used if it keeps this share.
_PILOT_BLOCKS, _BLOCK, _LEAST_KEPT = 20, 1000, 0.005
#: MCMC on a prior is trusted only if this many chains agree to this R-hat.
_CHAINS, _MOST_RHAT = 16, 1.02
_TUNE = 500

type Data = Mapping[str, Array]


class PriorDraws:
    """``potentials`` names those that are part of the prior, by default ``prior_potentials``.

    ``stretches`` names, for a variable whose prior is stretched, the deterministic that moves a
    draw of it and the Potential that says the same of its density.
    """

    def __init__(
        self,
        program: Program,
        potentials: Collection[str] | None = None,
        stretches: Mapping[str, tuple[str, str]] | None = None,
    ) -> None:
        self._program, self._stretches = program, stretches or {}
        model = program.swapped
        self._forward = _forward_of(program)
        self._potentials = list(prior_potentials(model) if potentials is None else potentials)
        self._restricted = tuple(rv.name for rv in restricted(model))
        knotted = [*self._restricted, *self._potentials, *self._with_no_random_method()]
        #: The variables that must be drawn together.
        self._knot = lineage(model, [model[name] for name in knotted])
        self._rejections: dict[bytes, _Rejection | None] = {}
        self._chains: dict[bytes, _Chains] = {}

    def _with_no_random_method(self) -> list[str]:
        target = self._program.bind()
        rows = target.constrain(target.start[None])
        found = []
        for name in rows:
            try:
                self._forward.draw(name, rows, 1, target.data, np.random.default_rng(0))
            except NotImplementedError:
                found.append(name)
            except Exception:
                # Any other fault is reported if this variable is ever wanted.
                continue
        return [name for name in found if not _is_flat(self._program, name)]

    @property
    def method(self) -> str:
        """One of "forward", "sorting", "rejection" and "MCMC"."""
        if not self._knot:
            return "forward"
        plan = self._plan(self._program.bind().data)
        if isinstance(plan, _Chains):
            return "MCMC"
        if plan.kept < 1 or self._potentials:
            return "rejection"
        return "sorting" if any(map(self._forward.sorts, self._knot)) else "forward"

    def is_quick(self, name: str, target: Target) -> bool:
        """Whether a variable can be drawn many rows at a time."""
        needed = lineage(self._program.swapped, [self._program.swapped[name]])
        if set(needed) & set(self._knot):
            needed += self._knot
            if self._rejection(target.data) is None:
                return False
        return all(map(self._forward.is_quick, needed))

    def draw(self, rng: np.random.Generator, names: Sequence[str] | None = None) -> Rows:
        """One draw, which is independent of that from any other generator."""
        return {name: value[0, ...] for name, value in self.draws(None, 1, rng, names).items()}

    def draws(
        self,
        target: Target | None,
        count: int,
        rng: np.random.Generator,
        names: Sequence[str] | None = None,
    ) -> Rows:
        """Rows of free, deterministic or observed variables, under the target's data.

        Only what ``names`` needs is drawn, by default the free variables.
        """
        model = self._program.swapped
        data = (target or self._program.bind()).data
        names = list(self._program.sizes if names is None else names)
        observed = [name for name in names if model[name] in model.observed_RVs]
        needed = lineage(model, [v for n in names for v in _own_graph(model[n], n in observed)])
        rows = self._plan(data).draws(count, rng) if set(needed) & set(self._knot) else {}
        for name in [*needed, *observed]:
            if name not in rows:
                rows[name] = self._draw(name, rows, count, data, rng)
        derived = [name for name in names if name not in rows]
        try:
            rows |= self._forward.derive(derived, rows, data)
        except Exception as error:
            cause = f"{', '.join(derived)} cannot be computed at some of the prior's draws"
            raise ModelError(f"{cause}: {first_line(error)}") from error
        return {name: rows[name] for name in names}

    def _draw(
        self, name: str, rows: Rows, count: int, data: Data, rng: np.random.Generator
    ) -> Array:
        if _is_flat(self._program, name):
            raise ModelError(f"the prior of {name} is improper, so no value can be drawn from it")
        try:
            drawn = self._forward.draw(name, rows, count, data, rng)
            moved = self._stretches.get(name, ())[:1]
            return next(
                iter(self._forward.derive(moved, rows | {name: drawn}, data).values()), drawn
            )
        except Exception as error:
            raise ModelError(f"PyMC cannot draw {name}: {first_line(error)}") from error

    def _key(self, data: Data) -> bytes:
        """A plan is made once for each set of values of the data that the knot depends on."""
        return b"".join(np.asarray(data[name]).tobytes() for name in self._knot_data)

    def _rejection(self, data: Data) -> "_Rejection | None":
        key = self._key(data)
        if key not in self._rejections:
            self._rejections[key] = None
            with suppress(ModelError):
                plan = _Rejection(self, data)
                self._rejections[key] = plan if plan.kept >= _LEAST_KEPT else None
        return self._rejections[key]

    def _plan(self, data: Data) -> "_Rejection | _Chains":
        if rejection := self._rejection(data):
            return rejection
        if (key := self._key(data)) not in self._chains:
            self._chains[key] = _Chains(self._knot_program.bind(data))
        return self._chains[key]

    @property
    def _knot_names(self) -> list[str]:
        stretched = [self._stretches[name][1] for name in self._knot if name in self._stretches]
        return [*self._knot, *self._potentials, *stretched]

    @cached_property
    def _knot_program(self) -> Program:
        model = self._program.swapped
        kept = set(self._knot_names)
        parts = set(ancestors([model[name] for name in kept]))
        kept |= {rv.name for rv in model.observed_RVs if rv in parts}
        return Program(rebuilt(model, drop=set(model.named_vars) - kept))

    @cached_property
    def _knot_data(self) -> list[str]:
        model = self._program.swapped
        parts = set(ancestors([model[name] for name in self._knot_names]))
        return [name for name, variable in self._program.data.items() if variable in parts]

    def proposals(self, count: int, data: Data, rng: np.random.Generator) -> tuple[Rows, Array]:
        """The knot run forwards, and the log of what the prior multiplies each row by."""
        rows: Rows = {}
        for name in self._knot:
            rows[name] = self._draw(name, rows, count, data, rng)
        log_weights = np.zeros(count)
        for value in self._forward.derive(self._potentials, rows, data).values():
            log_weights += value.reshape(count, -1).sum(1)
        if self._restricted:
            for coordinates in self._program.inverse.forward(self._restricted, rows, data):
                # A censored draw lies on a bound, which no sampler's point does.
                log_weights[~np.isfinite(coordinates).all(1)] = -np.inf
        return rows, np.where(np.isnan(log_weights), -np.inf, log_weights)


def _own_graph(variable: Tensor, is_observed: bool) -> list[Tensor]:
    return list(variable.owner.inputs) if is_observed else [variable]


def _is_flat(program: Program, name: str) -> bool:
    return isinstance(program.model[name].owner.op, FlatRV | HalfFlatRV)


class _Rejection:
    """Keep a proposal with a chance in proportion to its weight.

    The bound is the largest weight in a pilot. That is exact for an ordering or a hard constraint.
    For any other weight, about one proposal in 20,000 exceeds it, and is kept a little too rarely.
    """

    def __init__(self, prior: PriorDraws, data: Data) -> None:
        self._prior = prior
        self._data = data
        rng = np.random.default_rng(0)
        pilot = np.concatenate(
            [prior.proposals(_BLOCK, data, rng)[1] for _ in range(_PILOT_BLOCKS)]
        )
        self._bound = pilot.max()
        #: The share of proposals that is kept.
        self.kept = float(np.exp(pilot - self._bound).mean()) if np.isfinite(self._bound) else 0.0

    def draws(self, count: int, rng: np.random.Generator) -> Rows:
        blocks: list[Rows] = []
        found = 0
        while found < count:
            size = min(math.ceil((count - found) / self.kept), 10 * _BLOCK)
            rows, log_weights = self._prior.proposals(size, self._data, rng)
            keep = log_weights - self._bound > -rng.standard_exponential(size)
            blocks.append({name: value[keep] for name, value in rows.items()})
            found += int(keep.sum())
        return {name: np.concatenate([b[name] for b in blocks])[:count] for name in blocks[0]}


class _Chains:
    """MCMC on the prior, once a pilot has shown that it mixes."""

    def __init__(self, target: Target) -> None:
        self._target = target
        length = 1000
        run = self._run(_CHAINS, length, np.random.default_rng(0))
        columns = np.moveaxis(run.unconstrained, -1, 0)
        rhat = np.max(array_stats.rhat(columns))
        # An improper prior sends the chains off to infinity, or keeps them apart.
        if not rhat < _MOST_RHAT or run.divergences > 0.005 * _CHAINS * length:
            raise ModelError(
                f"the prior of {', '.join(target.program.sizes)} cannot be drawn forwards, and "
                f"MCMC on it does not mix (R-hat {rhat:.2f}, {run.divergences} divergences). It "
                "may be improper, or have several modes"
            )
        #: Draws this far apart are as good as independent.
        self._gap = math.ceil(5 * _CHAINS * length / np.min(array_stats.ess(columns)))

    def draws(self, count: int, rng: np.random.Generator) -> Rows:
        run = self._run(1, count * self._gap, rng)
        return {name: value[0, self._gap - 1 :: self._gap] for name, value in run.draws.items()}

    def _run(self, chains: int, draws: int, rng: np.random.Generator) -> Run:
        try:
            return sample(
                self._target, chains=chains, draws=draws, tune=_TUNE, rng=rng, target_accept=0.95
            )
        except SamplerError as error:
            names = ", ".join(self._target.program.sizes)
            raise ModelError(
                f"MCMC cannot start on the prior of {names}, which may be improper: {error}"
            ) from error


@lru_cache(maxsize=4)
def _forward_of(program: Program) -> Forward:
    return Forward(program.swapped, program.data)


def prior_points(target: Target, count: int, rng: np.random.Generator) -> Array:
    """Unconstrained points spread roughly as the prior is, for a search to start from.

    Potentials are ignored, and a jittered start stands in wherever a draw cannot be had.
    """
    program = target.program
    model, forward = program.swapped, _forward_of(program)
    jittered = target.start + rng.uniform(-2, 2, (count, program.dimension))
    rows = target.constrain(jittered)
    for name in lineage(model, model.free_RVs):
        with suppress(Exception):
            rows[name] = forward.draw(name, rows, count, target.data, rng)
    points = target.unconstrain(rows)
    return np.where(np.isfinite(points), points, jittered)
