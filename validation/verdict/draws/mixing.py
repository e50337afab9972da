"""How long a chain takes to forget where it was."""

import numpy as np
from scipy import fft

from conjugate.arrays import Array


def autocorrelation_time(series: Array) -> Array:
    """Along the last axis, by Geyer's (1992) initial monotone sequence; inf if constant.

    ArviZ's ESS counts differences between chains as slow mixing, and a constant series as fast.
    Here a chain that mixes quickly around the wrong place must stand out as just that. It also
    loops over series in Python, which takes longer than sampling them.
    """
    length = series.shape[-1]
    padded = fft.next_fast_len(2 * length, real=True)
    spectrum = fft.rfft(series - series.mean(-1, keepdims=True), padded)
    covariance = fft.irfft(spectrum.real**2 + spectrum.imag**2, padded)[..., : length // 2 * 2]
    pairs = np.minimum.accumulate(covariance[..., ::2] + covariance[..., 1::2], axis=-1)
    moving = np.ptp(series, axis=-1) > 0
    time = 2 * np.maximum(pairs, 0).sum(-1) / np.where(moving, covariance[..., 0], 1) - 1
    return np.where(moving, time, np.inf)
