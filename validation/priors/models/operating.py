"""When the priors help: a study of the model, at true values of the user's choosing."""

import math
from typing import Any

from conjugate import InputError
from validation.core.analysis import Performance
from validation.core.claim import Claim
from validation.core.prior_answers import Operating
from validation.core.runner import Progress, Runner
from validation.core.settings import MOST_FITS, count
from validation.priors.models.inquiry import Inquiry
from validation.studies.estimates import CLAIM, EQUAL_TAILED, MEAN
from validation.studies.models.run import ModelStudy
from validation.studies.result import Study
from validation.studies.row import Row
from validation.text.model_studies import given

_REPLICATES, _DRAWS, _TUNE = 200, 2000, 300


class Repeats:
    """``truth`` is as for ``study``, or just values of the claim's quantity."""

    def __init__(
        self, model: Any, claim: Claim, truth: Any, replicates: int | None, workers: int | None
    ) -> None:
        text = str(claim) if claim.stated else claim.label
        self._study = ModelStudy({"stated": model}, truth, None, text, claim_only=True)
        self._replicates = count("replicates", replicates or _REPLICATES, 10, MOST_FITS)
        self._workers = Runner(workers).workers

    def run(self, inquiry: Inquiry, progress: Progress) -> Performance:
        study = self._study.run(
            Runner(self._workers, progress=progress),
            threshold=inquiry.threshold,
            replicates=self._replicates,
            probability=inquiry.level,
            draws=_DRAWS,
            tune=_TUNE,
            seed=inquiry.pool.seed,
            posterior=inquiry.pool.even.fit.points,
        )
        rows = zip(
            study.select(method=MEAN, measure="bias"),
            study.select(method=MEAN, measure="mse"),
            study.select(method=EQUAL_TAILED, measure="coverage"),
            strict=True,
        )
        found = [_operating(study, inquiry.claim, *each) for each in rows]
        if len({row.truth for row in found}) < len(found):
            raise InputError(
                f"several of the truths give {inquiry.claim.label} the same value; use study to "
                "vary other parameters"
            )
        return Performance(operating=tuple(found), operating_given=given(study.held, study.redrawn))


def _operating(study: Study, claim: Claim, bias: Row, mse: Row, coverage: Row) -> Operating:
    truth = bias.truth[claim.label]
    accepted = [row for row in study.select(method=CLAIM) if row.truth == bias.truth]
    return Operating(
        truth=truth,
        claim_true=bool(claim.stated and claim.holds(truth)),
        replicates=bias.replicates,
        failed=study.replicates - bias.replicates,
        bias=bias.estimate,
        bias_error=bias.mcse,
        mse=mse.estimate,
        mse_error=mse.mcse,
        coverage=coverage.estimate,
        coverage_error=coverage.mcse,
        acceptance=accepted[0].estimate if accepted else math.nan,
        acceptance_error=accepted[0].mcse if accepted else math.nan,
    )
