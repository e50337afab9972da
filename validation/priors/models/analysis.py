"""The six questions of a prior check, answered for a PyMC or Bambi model."""

import math
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, partial
from itertools import product
from typing import Any

from conjugate import InputError, UndefinedError
from mcmc_models.errors import ModelError
from mcmc_models.priors.prior import Prior, Role
from validation.core.analysis import (
    Asker,
    Assumptions,
    Conclusion,
    Conflicts,
    OtherPriors,
    Performance,
    Worth,
)
from validation.core.findings import Finding
from validation.core.prior_answers import Alternative, CutOff, Diagnostics, Predicted, WrittenPrior
from validation.core.runner import Progress
from validation.core.seeds import resolve_seed, stream
from validation.core.settings import count
from validation.core.summaries import MarginalSummary
from validation.priors.models import slider
from validation.priors.models.bayes_factor import Factors
from validation.priors.models.bounds import cut_offs
from validation.priors.models.draws import Draws, summary_of
from validation.priors.models.inquiry import Inquiry
from validation.priors.models.opening import Reading
from validation.priors.models.operating import Repeats
from validation.priors.models.pool import STATED, Pool
from validation.priors.models.predictions import DATA_SETS, predictions
from validation.priors.models.sensitivity import PowerScaling
from validation.priors.models.survey import Survey, answer, no_answer
from validation.priors.models.weights import weights
from validation.references.chains import EFFORTS
from validation.text.amounts import listed, some

_MOST_DRAWS = 100_000
#: Compiling and fitting, the Bayes factor, predictions, power-scaling and the slider.
_STAGES = 5
#: Over the priors, in search of other answers.
_PASSES = 3


class ModelAnalysis:
    """The arguments are ``check_prior``'s."""

    def __init__(
        self,
        model: Any,
        claim: str | None,
        *,
        threshold: float,
        alternatives: Mapping[str, Any],
        level: float,
        seed: int | None,
        draws: int = 1000,
        refits: int = 30,
        potentials: Mapping[str, str] | None = None,
        truth: Any = None,
        replicates: int | None = None,
        workers: int | None = None,
        progress: Progress | None = None,
        **unknown: Any,
    ) -> None:
        if unknown:
            raise InputError(f"{min(unknown)} does not go with a model, which holds its own data")
        self._draws = count("draws", draws, 250, _MOST_DRAWS)
        self._refits = count("refits", refits, 0)
        self._threshold, self._level, self._seed = threshold, level, resolve_seed(seed)
        if not isinstance(potentials, Mapping | None):
            raise InputError(f'potentials must be like {{"name": "prior"}}, not {potentials!r:.60}')
        self._reading = Reading(model, claim, potentials or {})
        self._potentials = potentials or {}
        self._others = {name: self._read_other(name, each) for name, each in alternatives.items()}
        self._repeats = None
        if truth is not None:
            self._repeats = Repeats(model, self._reading.claim, truth, replicates, workers)
        elif replicates is not None:
            raise InputError("replicates goes with truth, the values to simulate data at")
        self._bar = _Bar(progress)

    def _read_other(self, name: str, model: Any) -> Reading:
        claim = self._reading.claim
        try:
            own = getattr(model, "named_vars", ())
            potentials = {key: role for key, role in self._potentials.items() if key in own}
            return Reading(model, str(claim) if claim.stated else claim.label, potentials)
        except InputError as error:
            raise InputError(f"under {name}: {error}") from None

    def _open(self, reading: Reading) -> Inquiry:
        return reading.inquiry(self._threshold, self._level, self._draws, self._seed)

    @cached_property
    def _inquiry(self) -> Inquiry:
        changeable = sum(prior.changeable for prior in self._reading.priors.values())
        self._bar.expect(_STAGES + _PASSES * changeable + len(self._others))
        inquiry = self._open(self._reading)
        self._bar.advance()
        return inquiry

    @cached_property
    def _factors(self) -> Factors:
        return Factors(self._inquiry)

    @cached_property
    def _cut_offs(self) -> tuple[CutOff, ...]:
        return cut_offs(self._inquiry)

    def conclusion(self, ask: Asker) -> Conclusion:
        inquiry = self._inquiry
        observed = [rv.name for rv in inquiry.model.program.model.observed_RVs]
        common: dict[str, Any] = {
            "claim": inquiry.claim,
            "threshold": self._threshold,
            "level": self._level,
            "n": sum(self._reading.observation_counts) or math.nan,
            "outcome": listed(observed) if 0 < len(observed) <= 3 else "",
            "prior_call": _written(self._reading.priors),
            "fit": _diagnostics(inquiry.pool),
            "seed": self._seed,
        }
        if inquiry.pool.trouble:
            return Conclusion(**common)
        evidence = curve = None
        if inquiry.claim.stated:
            evidence = ask("bayes_factor", partial(self._factors.under, STATED), None)
        if evidence:
            curve = ask("evidence_curve", partial(self._factors.curve, evidence), None)
        self._bar.advance()
        probability = inquiry.probability(inquiry.posterior)
        return Conclusion(
            **common,
            posterior=self._posteriors(),
            curves={inquiry.claim.label: slider.curves(inquiry, {}, inquiry.posterior)},
            claim_probability=probability.value,
            claim_probability_error=probability.error,
            evidence=evidence,
            evidence_curve=curve,
        )

    def _posteriors(self) -> dict[str, MarginalSummary]:
        inquiry = self._inquiry
        found = {inquiry.claim.label: summary_of(inquiry.posterior, self._level)}
        for label, column in inquiry.varying(self._reading.listed).items():
            found.setdefault(label, summary_of(Draws.equally(column), self._level))
        return found

    def assumptions(self, ask: Asker) -> Assumptions:
        inquiry, priors, reader = self._inquiry, self._reading.priors, self._reading.reader
        summaries = ask("prior", self._priors, None)
        probability, error = math.nan, 0.0
        if summaries and inquiry.claim.has_probability:
            probability, error = inquiry.before.probability(inquiry.quantity, inquiry.claim, {})
        predicted = ask("predictions", self._predictions, ())
        self._bar.advance()
        return Assumptions(
            prior=summaries,
            prior_claim_probability=probability,
            prior_claim_probability_error=error,
            priors=_as_written(priors),
            guesses={name: reader.potentials[name] for name in reader.guessed},
            predictions=predicted,
        )

    def _priors(self) -> dict[str, MarginalSummary]:
        """The claim's quantity, and each prior that is one number."""
        inquiry, before = self._inquiry, self._inquiry.before
        found = {inquiry.claim.label: before.summary(inquiry.quantity, self._level)}
        for prior in self._reading.priors.values():
            if prior.role is Role.PRIOR and prior.size == 1:
                (entry,) = inquiry.entries[prior.name]
                with suppress(UndefinedError):
                    found[entry.label] = before.summary(entry, self._level)
        return found

    def _predictions(self) -> tuple[Predicted, ...]:
        model, rng = self._inquiry.model, stream(self._seed, "predictions")
        names = list(model.program.sizes)
        for name in names:
            self._inquiry.before.require_proper(name)
        try:
            rows = model.prior_draws(names, {}, DATA_SETS, rng)
        except ModelError as error:
            raise UndefinedError(str(error)) from None
        return predictions(model.target({}), rows, rng)

    def worth(self, ask: Asker) -> Worth:
        rows = ask("weights", lambda: weights(self._inquiry, self._cut_offs), ())
        own = (row.weight for row in rows if row.label == self._inquiry.claim.label)
        return Worth(weights=rows, prior_weight=next(own, math.nan))

    def conflicts(self, ask: Asker) -> Conflicts:
        reading = self._reading
        scale = partial(PowerScaling, self._inquiry, reading.likelihood, reading.listed)
        scaling = ask("sensitivity", scale, None)
        alone = ask("sensitivity_by_prior", scaling.each_alone, ()) if scaling else ()
        self._bar.advance()
        return Conflicts(
            sensitivity=scaling.together if scaling else {},
            sensitivity_by_prior=alone,
            cut_offs=ask("cut_offs", lambda: self._cut_offs, ()),
        )

    def other_priors(self, ask: Asker) -> OtherPriors:
        inquiry = self._inquiry
        rows = [self._row("stated", "stated", _written(self._reading.priors), inquiry)]
        for name, reading in self._others.items():
            call = _written(reading.priors, unless_in=self._reading.priors)
            given = ask(f"alternative {name}", partial(self._open, reading), None)
            rows += [self._row(name, "given", call, given)] if given else []
            self._bar.advance()
        strengths = ask("strengths", partial(slider.strengths, inquiry, self._factors), ())
        self._bar.advance()
        self._bar.expect(_PASSES * len(inquiry.parts))
        survey = Survey(inquiry, self._factors, self._refits)
        for stage, part in product(survey.stages, inquiry.parts):
            ask(f"other priors for {part.label}", partial(stage, part), None)
            self._bar.advance()
        ask("tipping_points", survey.require_tipping_points, None)
        return OtherPriors(
            alternatives=(*rows, *survey.alternatives),
            tipping_points=tuple(survey.tipping_points),
            strengths=strengths,
            refits=inquiry.pool.refits,
            reweightings=inquiry.pool.reweightings,
            cut_short=tuple(survey.cut_short),
        )

    def _row(self, name: str, kind: str, call: str, inquiry: Inquiry) -> Alternative:
        if trouble := inquiry.pool.trouble:
            return Alternative(**vars(no_answer(call, trouble)), name=name, kind=kind)
        factors = self._factors if inquiry is self._inquiry else Factors(inquiry)
        found = answer(inquiry, call, inquiry.posterior, "fit", factors.deciding(STATED))
        return Alternative(**vars(found), name=name, kind=kind)

    def performance(self, ask: Asker) -> Performance:
        return ask("operating", self._performance, Performance())

    def _performance(self) -> Performance:
        if self._repeats is None:
            claim, median = self._inquiry.claim, self._inquiry.median
            values = ", ".join([*(f"{end:g}" for end in claim.ends[:1]), f"{median:.3g}"])
            raise UndefinedError(
                "they take hundreds of refits, so ask for them with the true values to try, as in "
                f'truth=[{values}] or --truth="{values}"'
            )
        return self._repeats.run(self._inquiry, self._bar.report)


class _Bar:
    def __init__(self, progress: Progress | None) -> None:
        self.report = progress or (lambda done, total: None)
        self._done = self._total = 0

    def expect(self, remaining: int) -> None:
        self._total = self._done + remaining
        self.report(self._done, self._total)

    def advance(self) -> None:
        self._done += 1
        self.report(self._done, max(self._done, self._total))


def _written(priors: Mapping[str, Prior], unless_in: Mapping[str, Prior] | None = None) -> str:
    old = {(prior.name, prior.written) for prior in (unless_in or {}).values()}
    new = [prior for prior in priors.values() if (prior.name, prior.written) not in old]
    return "; ".join(f"{prior.name} ~ {prior.written}" for prior in new) or "the same priors"


def _as_written(priors: Mapping[str, Prior]) -> tuple[WrittenPrior, ...]:
    """Priors that earn the same note share one, which the first of them carries."""
    alike = defaultdict(list)
    for prior in priors.values():
        alike[_kind_of_note(prior)].append(prior.name)
    notes = {
        names[0]: Finding(kind, some(names, 5), len(names)) for kind, names in alike.items() if kind
    }
    return tuple(
        WrittenPrior(prior.name, prior.written, prior.size, str(prior.role), notes.get(prior.name))
        for prior in priors.values()
    )


def _kind_of_note(prior: Prior) -> str | None:
    if prior.role in (Role.GROUP, Role.PREDICTION) or (prior.role is Role.FLAT and prior.reshaped):
        return None
    if prior.role is not Role.PRIOR:
        return str(prior.role)
    if prior.from_data:
        return "from the data"
    return None if prior.changeable else "unknown kind"


def _diagnostics(pool: Pool) -> Diagnostics:
    fit, nan = pool.first, math.nan
    modes = len(fit.modes.weighty) if fit.modes else 0
    run = fit.chains
    method = "NUTS" if fit.target.program.has_gradient else "PyMC's default step methods"
    chains, draws, _ = (run or fit).points.shape
    return Diagnostics(
        chains=chains,
        draws=draws,
        divergences=run.divergences if run else 0,
        r_hat=run.r_hat if run else nan,
        ess=run.ess if run else 1 / (fit.weights**2).sum() if draws else nan,
        target_accept=EFFORTS[run.effort].target_accept if run else nan,
        trouble=pool.trouble,
        method=method if run else "importance sampling",
        modes=modes,
    )
