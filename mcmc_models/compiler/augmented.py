"""A model with a second data set beside its own, as posterior calibration fits it."""

from collections.abc import Collection, Mapping

import numpy as np
import pymc as pm
import pytensor
from pytensor.graph.replace import graph_replace
from pytensor.graph.traversal import graph_inputs

from mcmc_models.compiler.graphs import Array, as_plain
from mcmc_models.compiler.program import Program, Target
from mcmc_models.copies import rebuilt

_NEW, _WEIGHT = "new ", "weight of the new data"


class Augmented:
    """The prior, the likelihood of the real data, and the same likelihood of new data.

    The two are independent given the parameters. ``potentials`` names those in the likelihood.
    """

    def __init__(self, program: Program, potentials: Collection[str]) -> None:
        model = program.swapped
        parts = [*model.observed_RVs, *(model[name] for name in potentials)]
        total = sum(as_plain(term).sum() for term in model.logp(parts, jacobian=False, sum=False))
        twins = {
            old.container: type(old)(old.type, old.get_value(), False, name=_NEW + name)
            for name, old in program.data.items()
        }
        # PyMC hands back copies of shared variables, which only their storage identifies.
        read = [v for v in graph_inputs([total]) if getattr(v, "container", None) in twins]
        total = graph_replace(total, {variable: twins[variable.container] for variable in read})
        with rebuilt(model) as both:
            # A weight of 0 leaves the model as it was, so one compile serves both fits.
            pm.Potential("new likelihood", pytensor.shared(np.array(0.0), name=_WEIGHT) * total)
        self.program = Program(both)

    def bind(self, new: Mapping[str, Array]) -> Target:
        """The posterior given the real data and these, or with none the real data alone."""
        data = {_NEW + name: values for name, values in new.items()}
        return self.program.bind(data | {_WEIGHT: float(bool(new))})
