"""A user's model with dials on its priors, each checked against the model's own density."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pymc as pm
from pytensor.graph.replace import graph_replace
from pytensor.graph.traversal import applys_between
from pytensor.scan.op import Scan

from mcmc_models.compiler.forward import lineage, parents
from mcmc_models.compiler.graphs import Array, NumpyFunction, as_plain, over_rows
from mcmc_models.compiler.program import Program, Target
from mcmc_models.prior_draws import PriorDraws
from mcmc_models.priors.kinds import Dials
from mcmc_models.priors.lifting import SPIKE, dial_name, lift
from mcmc_models.priors.prior import Prior, Role
from mcmc_models.priors.reading import Reader

#: The dials of each prior that is not as stated.
type Setting = Mapping[str, Dials]


class ChangeableModel:
    """Compiled once, for every setting of the dials. The user's model is left as it is.

    ``spike`` names a variable and an entry that ``target`` can hold close to a point.
    """

    @np.errstate(all="ignore")
    def __init__(self, reader: Reader, spike: tuple[str, int] | None = None) -> None:
        self.priors, self.terms, self.has_spike = reader.priors(), reader.terms, spike is not None
        while True:
            model, self._stretches, unlifted = lift(
                self.terms.target.program.model, self.priors, spike
            )
            self.program = Program(model)
            self._stated = self.program.bind().data
            self._densities: dict[str, tuple[NumpyFunction, list[str]]] = {}
            changeable = [prior for prior in self.priors.values() if prior.changeable]
            misread = [p for p in changeable if p.name in unlifted or not self._reads_rightly(p)]
            if not misread:
                break
            # What was misread can still be stretched, and failing that is left as it is.
            for prior in misread:
                is_last = prior.is_stretched
                self.priors[prior.name] = (
                    replace(prior, leaves=()) if is_last else reader.stretched(prior)
                )

    def _reads_rightly(self, prior: Prior) -> bool:
        """Whether its copy has the model's own density, and so have its marginals once widened."""
        name, rows = prior.name, self.terms.probes
        wider = {name: prior.turned("stretch", 0.3)}
        try:
            stated, changed = (self.log_prior(name, rows, setting) for setting in ({}, wider))
        except Exception:
            return False
        agrees = _agree(stated.sum(1), self.terms.each(rows)[name].sum(1))
        if prior.has_marginal and stated.shape[1] == prior.size:
            for index in {0, prior.size - 1}:
                x = rows[name].reshape(len(stated), -1)[:, index]
                agrees &= _agree(
                    changed[:, index], np.log(prior.marginal(index, wider[name]).pdf(x))
                )
        return agrees and bool(np.isfinite(changed).any())

    def data(self, setting: Setting) -> dict[str, Array]:
        data = dict(self._stated)
        for variable, dials in setting.items():
            for dial, value in dials._asdict().items():
                if (name := dial_name(variable, dial)) in data:
                    data[name] = np.array(np.broadcast_to(value, data[name].shape), float)
        return data

    def target(self, setting: Setting, spike: tuple[float, float] | None = None) -> Target:
        """``spike`` is the centre and sd of a bell of height 1 that multiplies the prior."""
        data = self.data(setting)
        if spike:
            data[dial_name(SPIKE, "point")] = np.array(spike[0], float)
            data[dial_name(SPIKE, "precision")] = np.array(spike[1] ** -2.0)
        return self.program.bind(data)

    def log_prior(self, name: str, values: Mapping[str, Array], setting: Setting) -> Array:
        """One prior's log density at rows of values: a column an entry, if they are independent."""
        function, needed = self._density(name)
        (terms,) = function(self.data(setting), *(values[each] for each in needed))
        return terms.reshape(len(terms), -1)

    @cached_property
    def looping(self) -> set[str]:
        """The stretched priors whose density has a loop, and is slow unless compiled."""
        model = self.program.model
        terms = {name: model[dial_name(name, "density")] for name in self._stretches}
        nodes = {name: applys_between(model.free_RVs, [term]) for name, term in terms.items()}
        return {name for name in terms if any(isinstance(each.op, Scan) for each in nodes[name])}

    def needs(self, name: str) -> list[str]:
        """The free variables whose values ``log_prior`` takes for this prior."""
        return self._density(name)[1]

    def _density(self, name: str) -> tuple[NumpyFunction, list[str]]:
        if name not in self._densities:
            model = self.program.model
            value = model[name].type()
            term = pm.logp(model[name], value, warn_rvs=False)
            if name in self._stretches:
                term = as_plain(term).sum() + self._stretches[name].log_ratio_at(value)
            others = parents(model, model[name])
            given = {model[each]: model[each].type() for each in others}
            (term,) = graph_replace([term], given | {model[name]: value}, strict=False)
            function = over_rows([value, *given.values()], self.program.data, [term])
            self._densities[name] = (function, [name, *others])
        return self._densities[name]

    def sources(self, name: str) -> list[Prior]:
        """The distributions that a variable's own prior is made from."""
        model = self.program.model
        return [self.priors[each] for each in lineage(model, [model[name]])]

    def prior_draws(
        self, names: Sequence[str], setting: Setting, count: int, rng: np.random.Generator
    ) -> dict[str, Array]:
        """Rows of any variables before the data. Raises ModelError if a prior is flat."""
        return self.before.draws(self.target(setting), count, rng, names)

    @cached_property
    def before(self) -> PriorDraws:
        potentials = [name for name, prior in self.priors.items() if prior.role is Role.POTENTIAL]
        stretches = {n: (dial_name(n, "draw"), dial_name(n, "density")) for n in self._stretches}
        return PriorDraws(self.program, potentials, stretches)


def _agree(read: Array, true: Array) -> bool:
    """Constants may be float32. Neither is asked for what the other cannot compute."""
    both = np.isfinite(read) & np.isfinite(true)
    return bool(both.any() and np.allclose(read[both], true[both], rtol=1e-5, atol=1e-4))
