from tests.examples import EXAMPLES

#: For each example, what its family needs to simulate data.
DESIGNS = {
    name: {key: value for key, value in data.items() if key not in ("y", "counts", "censored")}
    for name, (_, data) in EXAMPLES.items()
} | {"dirichlet": {"trials": [3, 5]}, "exponential": {"follow_up": [0.2, 0.5]}}
