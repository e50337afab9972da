"""Write a prior or a posterior out as PyMC or Stan code, to go on into a larger model."""

import keyword
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from conjugate.arrays import Array
from conjugate.errors import InputError


class Law(NamedTuple):
    """The distribution of one parameter, given those before it."""

    name: str
    #: As Stan calls it. Its arguments are in Stan's order too.
    distribution: str
    arguments: tuple[Array, ...]
    #: An earlier parameter that multiplies a normal's variance or covariance.
    scaled_by: str | None = None


#: The weight and the laws of each component.
type Parts = Sequence[tuple[float, Sequence[Law]]]

_IN_PYMC = {
    "beta": ("Beta", "alpha", "beta"),
    "gamma": ("Gamma", "alpha", "beta"),
    "inv_gamma": ("InverseGamma", "alpha", "beta"),
    "normal": ("Normal", "mu", "sigma"),
    "multi_normal": ("MvNormal", "mu", "cov"),
    "dirichlet": ("Dirichlet", "a"),
}
_STAN_TYPES = {
    "beta": "real<lower=0, upper=1>",
    "gamma": "real<lower=0>",
    "inv_gamma": "real<lower=0>",
    "normal": "real",
    "multi_normal": "vector[{}]",
    "dirichlet": "simplex[{}]",
    "inv_wishart": "cov_matrix[{}]",
}


def code(language: str, parts: Parts, names: Mapping[str, str]) -> str:
    writers = {"pymc": _pymc_code, "stan": _stan_code}
    if str(language).lower() not in writers:
        raise InputError(f'language must be "pymc" or "stan", not {language!r:.60}')
    return writers[language.lower()](_renamed(parts, names))


def _renamed(parts: Parts, names: Mapping[str, str]) -> Parts:
    """Components of no weight are left out."""
    own = [law.name for law in parts[0][1]]
    for old, new in names.items():
        if old not in own:
            raise InputError(f"there is no parameter {old!r}; choose from {', '.join(own)}")
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", str(new)) or keyword.iskeyword(new):
            raise InputError(f"{new!r} cannot name a variable; use letters, digits and _")
    if len({names.get(name, name) for name in own} - {"np", "pm", "pt", "model"}) < len(own):
        raise InputError("each parameter needs a name of its own, and not np, pm, pt or model")

    def rename(law: Law) -> Law:
        scaled_by = law.scaled_by and names.get(law.scaled_by, law.scaled_by)
        return law._replace(name=names.get(law.name, law.name), scaled_by=scaled_by)

    return [(weight, list(map(rename, laws))) for weight, laws in parts if weight > 0]


def _arguments(law: Law, literals: list[str], sqrt: str) -> list[str]:
    if law.scaled_by:
        takes_sd = law.distribution == "normal"
        literals[-1] += f" * {sqrt}({law.scaled_by})" if takes_sd else f" * {law.scaled_by}"
    return literals


def _python(value: Array) -> str:
    text = repr(np.asarray(value, float).tolist())
    return f"np.array({text})" if np.ndim(value) else text


def _pymc_call(law: Law, *, named: bool) -> str:
    kind, *keywords = _IN_PYMC[law.distribution]
    values = _arguments(law, list(map(_python, law.arguments)), "pt.sqrt")
    given = ", ".join(f"{key}={value}" for key, value in zip(keywords, values, strict=True))
    return f'pm.{kind}("{law.name}", {given})' if named else f"pm.{kind}.dist({given})"


def _pymc_inverse_wishart(law: Law) -> list[str]:
    """By Bartlett's decomposition, since PyMC's Wishart takes whole degrees of freedom only."""
    name, (nu, scale) = law.name, law.arguments
    size = len(scale)
    lines = [
        f'{name}_squares = pm.ChiSquared("{name}_squares", nu={_python(nu - np.arange(size))})',
        f"{name}_factor = pt.diag(pt.sqrt({name}_squares))",
    ]
    if size > 1:
        below = f'pm.Normal("{name}_below", shape={size * (size - 1) // 2})'
        lines.append(f"{name}_factor = {name}_factor[np.tril_indices({size}, -1)].set({below})")
    root = _python(np.linalg.cholesky(scale).T)
    lines.append(f"{name}_root = pt.linalg.solve_triangular({name}_factor, {root}, lower=True)")
    return [*lines, f'{name} = pm.Deterministic("{name}", {name}_root.T @ {name}_root)']


def _pymc_code(parts: Parts) -> str:
    steps = list(zip(*(laws for _, laws in parts), strict=True))
    weights, lines = _python([weight for weight, _ in parts]), list[str]()
    log_weights = f"np.log({weights})"
    for laws in steps:
        name = laws[0].name
        if laws[0].distribution == "inv_wishart":
            if len(parts) > 1:
                raise InputError("PyMC cannot mix inverse Wishart priors; the Stan code can")
            lines += _pymc_inverse_wishart(laws[0])
        elif len(parts) == 1:
            lines.append(f"{name} = {_pymc_call(laws[0], named=True)}")
        else:
            lines.append(f"{name}_parts = [")
            lines += [f"    {_pymc_call(law, named=False)}," for law in laws]
            lines += ["]", f'{name} = pm.Mixture("{name}", w={weights}, comp_dists={name}_parts)']
            # This parameter's value reweighs the components for the next.
            log_weights += f" + pt.stack([pm.logp(part, {name}) for part in {name}_parts])"
            weights = f"pt.special.softmax({log_weights}, axis=-1)"
    body = "".join(f"    {line}\n" for line in lines)
    imports = {"np.": "numpy as np", "pm.": "pymc as pm", "pt.": "pytensor.tensor as pt"}
    head = "".join(f"import {module}\n" for short, module in imports.items() if short in body)
    return f"{head}\nwith pm.Model() as model:\n{body}"


def _stan(value: Array) -> str:
    return repr(np.asarray(value, float).tolist()) + ("'" if np.ndim(value) == 1 else "")


def _stan_code(parts: Parts) -> str:
    def arguments(law: Law) -> str:
        return ", ".join(_arguments(law, list(map(_stan, law.arguments)), "sqrt"))

    def log_density(laws: Sequence[Law]) -> str:
        return " + ".join(f"{law.distribution}_lpdf({law.name} | {arguments(law)})" for law in laws)

    first = parts[0][1]
    declared = []
    for law in first:
        size = max(np.shape(value)[:1] for value in law.arguments)
        declared.append(f"  {_STAN_TYPES[law.distribution].format(*size)} {law.name};")
    stated = [f"  {law.name} ~ {law.distribution}({arguments(law)});" for law in first]
    if len(parts) > 1:
        terms = [f"    log({_stan(weight)}) + {log_density(laws)}" for weight, laws in parts]
        stated = ["  target += log_sum_exp({", ",\n".join(terms), "  });"]
    return "\n".join(["parameters {", *declared, "}", "model {", *stated, "}", ""])
