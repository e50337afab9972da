"""Simulate and refit one block of a model's replicates at a time."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from conjugate.arrays import Array, Values
from validation.core.claim import Claim
from validation.core.errors import error_text
from validation.core.seeds import stream
from validation.fitters.sampled import SampledFitter
from validation.studies.estimates import CLAIM, MCMC, against_truth
from validation.studies.fits import Diverged, from_draws, sound_draws
from validation.studies.models.subject import StudiedModel
from validation.studies.moments import RunningMoments

_BLOCK = 5


@dataclass(frozen=True, eq=False)
class ModelPoint:
    name: str
    #: Of every free variable of the model that makes the data.
    values: Values
    #: Of each scored quantity, by label.
    truth: dict[str, float]
    #: None for the size of the user's own data.
    n: int | None
    #: The same for every model, so that they are compared on the same data.
    stream: tuple[int, int]


@dataclass(frozen=True, eq=False)
class ModelBlocks:
    """Called with an index, gives that block's moments as JSON data."""

    #: The first makes the data.
    models: Mapping[str, StudiedModel]
    points: list[ModelPoint]
    redrawn: list[str]
    claim: Claim | None
    threshold: float
    replicates: int
    probability: float
    draws: int
    tune: int
    seed: int

    def __len__(self) -> int:
        return len(self.points) * self._blocks_a_point

    @property
    def _blocks_a_point(self) -> int:
        return -(-self.replicates // _BLOCK)

    def position(self, index: int) -> int:
        """Of a block's point."""
        return index // self._blocks_a_point

    def simulate(self, point: ModelPoint, replicate: int) -> Values:
        maker = next(iter(self.models.values()))
        rng = stream(self.seed, *point.stream, replicate)
        return maker.simulate(point.values, self.redrawn, point.n, rng)

    @np.errstate(all="ignore")
    def __call__(self, index: int) -> dict[str, Any]:
        point, first = self.points[self.position(index)], index % self._blocks_a_point * _BLOCK
        fits, divergent, errors = [], 0, []
        for replicate in range(first, min(first + _BLOCK, self.replicates)):
            try:
                rng = stream(self.seed, *point.stream, replicate, "fit")
                fits.append(self._fit(point, self.simulate(point, replicate), rng))
            except Diverged:
                divergent += 1
            except Exception as error:
                errors.append(error_text(error))
        moments = []
        for label, truth in point.truth.items() if fits else ():
            parts = [self._series(label, fit[label], truth) for fit in fits]
            for key in parts[0]:
                values = np.concatenate([part[key] for part in parts])
                moments.append([[MCMC, label, *key], astuple(RunningMoments.of(values))])
        return {"moments": moments, "divergent": divergent, "errors": errors}

    def _series(self, label: str, draws: Array, truth: float) -> dict[tuple[str, str], Array]:
        series = against_truth(from_draws([draws], self.probability), truth, 1)
        if self.claim and self.claim.label == label and self.claim.has_probability:
            accepted = self.claim.holds(draws).mean() >= self.threshold
            series[CLAIM, "acceptance"] = np.array([float(accepted)])
        return series

    def _fit(self, point: ModelPoint, data: Values, rng: np.random.Generator) -> Values:
        model = self.models[point.name]
        scored = [model.quantities[label] for label in point.truth]
        names = list(dict.fromkeys(each.variable for each in scored))

        def by_label(draws: Values) -> Values:
            rows = {name: values.reshape(len(values), -1) for name, values in draws.items()}
            return {each.label: rows[each.variable][:, each.index] for each in scored}

        fitter = SampledFitter(model.program.bind, names, self.draws, self.tune)
        return sound_draws(fitter, data, rng, by_label)
