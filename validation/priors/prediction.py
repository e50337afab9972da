"""What a prior or a posterior predicts for a new observation."""

from dataclasses import dataclass, field

import numpy as np

from conjugate import Family, InputError
from conjugate.arrays import Array, Values
from validation.core.results import FIGURE
from validation.exact.curves import Curve, plot_range
from validation.exact.marginals import Interval

_MOST_ROWS = 200
_MOST_BINS = 30


@dataclass(frozen=True)
class Prediction:
    #: The design of the new observation, such as its number of trials.
    design: dict[str, Array]
    mean: float
    sd: float
    interval: Interval
    #: Averaged over the designs of the rows, so that it compares with their histogram.
    curve: Curve = field(metadata=FIGURE, compare=False)
    discrete: bool = field(metadata=FIGURE)


def predict(family: Family, data: Values) -> Prediction:
    design = family.one_more(data)[1] if data else {}
    new = family.predictive(**design)
    low, high = map(float, new.interval())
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


def histogram_name(data: Values, prediction: Prediction) -> str:
    """Rows can carry marks that a new observation does not, such as being censored."""
    marks = [key for key in data if key not in ("y", *prediction.design) and data[key].any()]
    return " ".join(["data", *(f"({key} rows included)" for key in marks)])
