"""Take a PyMC or a Bambi model. Asking whether something is one imports neither library."""

import sys
from typing import TYPE_CHECKING, Any

from mcmc_models.errors import ModelError

if TYPE_CHECKING:
    import pymc as pm


def is_model(thing: object) -> bool:
    return _is_a(thing, "pymc.model.core", "BaseModel") or _is_a(thing, "bambi", "Model")


def _is_a(thing: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(thing, getattr(sys.modules[module], name))


def as_pymc(model: Any) -> "pm.Model":
    """A PyMC model as it is, or for a Bambi model a new one in the parameters that it reports."""
    if not is_model(model):
        raise ModelError(f"model must be a pm.Model or a Bambi model, not {model!r:.60}")
    if _is_a(model, "pymc", "Model"):
        return model

    from mcmc_models.bambi_models import from_bambi
    from mcmc_models.copies import rebuilt

    # A frozen PyMC model is no pm.Model.
    return from_bambi(model) if _is_a(model, "bambi", "Model") else rebuilt(model)


def reported(model: "pm.Model") -> list[str]:
    """The variables in the user's own fit: the free ones, then the deterministics."""
    variables = [*model.free_RVs, *model.deterministics]
    return [variable.name for variable in variables if getattr(variable.tag, "reported", True)]
