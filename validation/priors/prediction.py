"""What a prior or a posterior predicts for a new observation."""

import numpy as np

from conjugate import Family, InputError, UndefinedError
from conjugate.appraisal import Predicting, declared
from conjugate.arrays import Array, Values
from validation.core.prior_answers import Prediction
from validation.core.summaries import Curve
from validation.exact.curves import plot_range
from validation.exact.observed import Observed

_MOST_ROWS = 200
_MOST_BINS = 30


def predict(family: Family, observed: Observed, level: float) -> Prediction:
    data = observed.data
    design = family.one_more(data)[1] if data else {}
    if is_of_a_total(family, data):
        return _of_the_total(family, observed, level)
    new = family.predictive(**design)
    low, high = map(float, new.interval(level))
    ends = np.r_[plot_range(new), [data["y"].min(), data["y"].max()] if data else []]
    x = np.union1d(np.linspace(ends.min(), ends.max(), 80), np.linspace(ends[0], ends[1], 40))
    x = np.unique(x.round().clip(0)) if new.discrete else x
    try:
        rows = family.predictive(**{k: data[k][:: len(data[k]) // _MOST_ROWS + 1] for k in design})
    except InputError:
        # Some rows, such as those of no exposure, predict nothing.
        rows = new
    curve = Curve(x, rows.pdf(x[:, None]).mean(-1))
    return Prediction(design, float(new.mean()), float(new.std()), (low, high), curve, new.discrete)


def is_of_a_total(family: Family, data: Values) -> bool:
    """One count says little if it is 0 or 1, or if only the total of such counts is known."""
    try:
        new = family.predictive(**(family.one_more(data)[1] if data else {}))
    except UndefinedError:
        # Where only an estimate is given, nothing may be known of one observation.
        return not data and family.proper
    return new.discrete and bool(not data or new.support()[1] == 1)


def _of_the_total(family: Family, observed: Observed, level: float) -> Prediction:
    name, seen, total, _ = declared(family, Predicting).predicted(observed.statistics)[0]
    low, high = map(float, total.interval(level))
    first, last = plot_range(total)
    x = np.r_[np.linspace(min(first, seen), max(last, seen), 80), np.linspace(first, last, 40)]
    x = np.unique(x.round().clip(0) if total.discrete else x)
    mean, sd = float(total.mean()), float(total.std())
    return Prediction(
        {}, mean, sd, (low, high), Curve(x, total.pdf(x)), total.discrete, name, float(seen)
    )


def histogram(y: Array, discrete: bool) -> Curve:
    """Edges and densities. The bins of counts hold equally many whole numbers."""
    low, high, bins = y.min(), y.max(), min(_MOST_BINS, int(np.sqrt(y.size)) + 2)
    if discrete:
        width = np.ceil((high - low + 1) / _MOST_BINS)
        edges = np.arange(low, high + width + 1, width) - 0.5
    else:
        pad = 0.0 if high > low else max(abs(low) / 20, 0.5)
        edges = np.unique(np.linspace(low - pad, high + pad, bins + 1))
    return Curve(edges, np.histogram(y, edges, density=True)[0])


def data_histogram(posterior: Family, data: Values) -> Curve | None:
    if not data or is_of_a_total(posterior, data):
        return None
    return histogram(data["y"], posterior.predictive(**posterior.one_more(data)[1]).discrete)


def histogram_name(family: Family, data: Values) -> str:
    """Rows can carry marks that a new observation does not, such as being censored."""
    design = family.one_more(data)[1] if data else {}
    marks = [key for key in data if key not in ("y", *design) and data[key].any()]
    return " ".join(["data", *(f"({key} rows included)" for key in marks)])
