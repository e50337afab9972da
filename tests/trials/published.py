"""Inputs of published analyses, from RBesT's vignettes."""

import numpy as np

from conjugate import BetaBinomial, Mixture

SPONDYLITIS = {"y": [23, 12, 19, 9, 39, 6, 9, 10], "trials": [107, 44, 51, 39, 139, 20, 78, 35]}
CROHN = {
    "y": [-51, -49, -36, -47, -90, -54],
    "se": 88 / np.sqrt([74, 166, 328, 20, 25, 58]),
    "data_sd": 88,
}
FLAT, ACTIVE = BetaBinomial(1, 1), BetaBinomial(0.5, 1)
PLACEBO = Mixture(
    [0.4612914, 0.1917812, 0.1893896, 0.1575378],
    [
        BetaBinomial(33.9513487, 103.0146367),
        BetaBinomial(19.4400089, 41.5205219),
        BetaBinomial(12.269231, 55.9202833),
        BetaBinomial(2.2521243, 5.4812202),
    ],
)
ROBUST = PLACEBO.robust(0.2, FLAT)
