"""Set up the study of one or more models, and run it."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from conjugate import InputError
from conjugate.arrays import Array
from mcmc_models.intake import as_pymc, is_model
from mcmc_models.priors.prior import Prior, Role
from mcmc_models.priors.quantity import Quantity
from mcmc_models.samplers import sample
from validation.core.checkpoint import VERSIONS, digest, stored_settings, version_notes
from validation.core.errors import error_text
from validation.core.grammar import parse_claim, split_claim
from validation.core.runner import Runner
from validation.core.seeds import stream
from validation.core.settings import MOST_OBSERVATIONS, count
from validation.core.versions import versions
from validation.fitters.model_errors import model_errors
from validation.studies import measures
from validation.studies.models.blocks import ModelBlocks, ModelPoint
from validation.studies.models.subject import StudiedModel
from validation.studies.models.truths import Truth, Truths
from validation.studies.result import Study

#: Up to this many entries, every parameter with a prior is scored, and not just those named.
_MOST_SCORED = 20
_WORDING = "wording"
_UNCONFIRMED = (
    "The checkpoint words these priors as an earlier release did, so it could not be confirmed to "
    "be of these very models."
)


def named_models(models: Any) -> dict[str, Any]:
    if isinstance(models, Mapping):
        named = {str(name): model for name, model in models.items()}
    elif isinstance(models, list | tuple):
        named = {f"model {number}": model for number, model in enumerate(models, 1)}
    else:
        named = {"model": models}
    for name, model in named.items():
        if not is_model(model):
            raise InputError(f"{name} is no model, and a study takes only models or only families")
    return named


class ModelStudy:
    """Checked, but not yet compiled. With ``claim_only``, no other quantity is scored."""

    def __init__(
        self,
        sources: Mapping[str, Any],
        truth: object,
        n: Any,
        claim: str | None,
        claim_only: bool = False,
    ) -> None:
        if claim is not None and not isinstance(truth, Mapping):
            # Plain values are the claim's quantity's.
            truth = {split_claim(claim).label: truth}
        self._sizes: list[int | None] = [None]
        if n is not None:
            given = np.ravel(np.array(n, object))
            self._sizes = list(dict.fromkeys(count("n", k, 1, MOST_OBSERVATIONS) for k in given))
        if not self._sizes:
            raise InputError("n is empty; give at least one sample size, or leave it out")
        # Whatever the claim or the truth may be about stays, though no data bear on it.
        mentioned = f"{claim} {list(truth) if isinstance(truth, Mapping) else ''}"
        self._models = {}
        with model_errors():
            for name, source in sources.items():
                keep = [
                    variable for variable in as_pymc(source).named_vars if variable in mentioned
                ]
                self._models[name] = StudiedModel(source, keep, resizable=n is not None)
            self._maker = next(iter(self._models.values()))
            known = self._maker.quantities
            self._claim = None if claim is None else parse_claim(claim, list(known))
            claimed = [known[self._claim.label]] if self._claim else []
            self.truths = Truths(self._maker, truth, claimed)
            self._scored = claimed if claim_only else self._to_score(claimed)
        for name, model in self._models.items():
            self._require_alike(name, model)

    def _to_score(self, claimed: list[Quantity]) -> list[Quantity]:
        priors = self._maker.priors
        top = [name for name, prior in priors.items() if prior.role in (Role.PRIOR, Role.FLAT)]
        others = [
            each
            for each in self._maker.quantities.values()
            if each.variable in top
            and all(each.label in m.quantities for m in self._models.values())
        ]
        others = others if len(others) <= _MOST_SCORED else []
        return list(dict.fromkeys([*claimed, *self.truths.named, *others]))

    def _require_alike(self, name: str, model: StudiedModel) -> None:
        shapes = [{k: y.shape for k, y in each.observed.items()} for each in (self._maker, model)]
        if shapes[0] != shapes[1]:
            raise InputError(f"{name} observes other data than the first model; study it apart")
        if lacking := [each.label for each in self._scored if each.label not in model.quantities]:
            raise InputError(f"{name} has no {lacking[0]}; study it apart")

    def run(
        self,
        runner: Runner,
        *,
        threshold: float,
        replicates: int,
        probability: float,
        draws: int,
        tune: int,
        seed: int,
        posterior: Array = None,
    ) -> Study:
        """``posterior`` holds unconstrained draws given the user's data, if there are some."""
        pilot = partial(self._pilot, seed) if posterior is None else lambda: posterior
        with model_errors():
            points = self._points(self.truths.each(pilot))
            blocks = ModelBlocks(
                self._models,
                points,
                self.truths.redrawn,
                self._claim,
                threshold,
                replicates,
                probability,
                draws,
                tune,
                seed,
            )
            heights = self._rehearse(blocks)
        settings: dict[str, Any] = {
            "priors": {name: _written(model) for name, model in self._models.items()},
            "replicates": replicates,
            "probability": probability,
            "wrong_model": None,
            "design": {},
            "mcmc": {"draws": draws, "tune": tune},
            "seed": seed,
            "claim": str(self._claim) if self._claim and self._claim.has_probability else None,
            "threshold": threshold if self._claim and self._claim.has_probability else None,
        }
        identity: dict[str, Any] = settings | {
            "priors": digest([settings["priors"], heights]),
            "grid": digest([(_rounded(list(p.truth.values())), p.n) for p in points]),
            VERSIONS: versions(sampled=True),
        }
        notes = version_notes(runner.checkpoint, identity[VERSIONS])
        notes += self._reconcile(identity, stored_settings(runner.checkpoint))
        records = runner.records(blocks, len(blocks), identity, forkable=True)
        totals = measures.Totals(len(points))
        for index, record in enumerate(records):
            totals.add(blocks.position(index), record)
        own_size = sum(len(np.atleast_1d(y)) for y in self._maker.observed.values())
        rows = [
            row
            for point, total in zip(points, totals.moments, strict=True)
            for row in measures.rows(point.name, point.truth, point.n or own_size, total, {})
        ]
        if not rows:
            cause = next(iter(totals.errors), "every chain diverged")
            raise InputError(f"no fit of the simulated data passed its diagnostics: {cause}")
        return Study(
            **settings,
            divergent=totals.divergent,
            errors=dict(totals.errors),
            notes=notes,
            rows=tuple(rows),
            held=tuple(self.truths.held),
            redrawn=tuple(self.truths.redrawn),
        )

    def _reconcile(self, identity: dict[str, Any], stored: Mapping[str, Any]) -> tuple[str, ...]:
        """A checkpoint of 0.2.0 has >= as >, and words all but the commonest priors otherwise."""
        if not stored or _WORDING in stored:
            identity[_WORDING] = 2
            return ()
        if identity["claim"]:
            variable = self._maker.program.model[self._scored[0].variable]
            if variable.dtype.startswith("float"):
                identity["claim"] = re.sub("(?<= [<>])= ", " ", identity["claim"])
        priors = [prior for model in self._models.values() for prior in model.priors.values()]
        if identity["priors"] == stored.get("priors") or all(map(_is_plain, priors)):
            return ()
        identity["priors"] = stored.get("priors")
        return (_UNCONFIRMED,)

    def _pilot(self, seed: int) -> Array:
        """It only supplies plausible values, so it need not be precise."""
        self._maker.own.require_finite()
        rng = stream(seed, "pilot")
        run = sample(self._maker.own, chains=4, draws=1000, tune=500, rng=rng, target_accept=0.9)
        return run.unconstrained

    def _points(self, truths: list[Truth]) -> list[ModelPoint]:
        return [
            ModelPoint(name, truth.values, self._true_values(truth), size, (index, size or 0))
            for name in self._models
            for index, truth in enumerate(truths)
            for size in self._sizes
        ]

    def _true_values(self, truth: Truth) -> dict[str, float]:
        own = self._maker.own
        found = {each.label: float(each.at(own, truth.point[None])[0]) for each in self._scored}
        return {label: truth.chosen.get(label, value) for label, value in found.items()}

    def _rehearse(self, blocks: ModelBlocks) -> list[list[str]]:
        """Compile before the workers start, and take each density's measure for the checkpoint."""
        for point in blocks.points:
            try:
                data = blocks.simulate(point, 0)
                self._models[point.name].program.bind(data).require_evaluable()
            except Exception as error:
                cause = error_text(error)
                if point.n is None:
                    raise InputError(
                        f"no data can be drawn at these true values: {cause}"
                    ) from None
                raise InputError(
                    f"the model cannot take n = {point.n}, as when its predictors fix the number "
                    f"of rows ({cause}). Leave n out to use the model's own"
                ) from None
        heights = []
        for model in self._models.values():
            points = np.array([model.own.jittered_start(seed) for seed in range(4)])
            heights.append(_rounded(model.own.log_density(points)))
            names = dict.fromkeys(model.quantities[each.label].variable for each in self._scored)
            model.program.constrainer(tuple(names))
        return heights


def _rounded(values: Any) -> list[str]:
    return [f"{value:.8g}" for value in values]


def _is_plain(prior: Prior) -> bool:
    kinds = [leaf.kind for leaf in prior.leaves]
    is_known = bool(kinds) and all(kind.scipy for kind in kinds)
    return is_known and not (prior.conditional and any(kind.inverted for kind in kinds))


def _written(model: StudiedModel) -> str:
    return "; ".join(f"{prior.name} ~ {prior.written}" for prior in model.priors.values())
