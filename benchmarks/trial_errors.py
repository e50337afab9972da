"""Exact operating characteristics against simulated trials: python -m benchmarks.trial_errors"""

import sys

import numpy as np

from benchmarks.tables import markdown
from tests.trials import simulation

if __name__ == "__main__":
    designs = int(sys.argv[1]) if sys.argv[1:] else 50
    rows = []
    for kind in simulation.KINDS:
        errors = np.concatenate([simulation.errors(kind, seed) for seed in range(designs)])
        rows.append([kind, len(errors), f"{errors.std():.2f}", f"{abs(errors).max():.2f}"])
    print(markdown(["outcome", "figures", "sd of z", "largest z"], rows))
