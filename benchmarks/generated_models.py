"""Hold the checks against an oracle on generated models.

    python -m benchmarks.generated_models [COUNT] [FIRST_SEED] [--fault NAME]

It exits with 1 if a number or a reassurance is wrong, over 5% of the models go unanswered, or the
errors' scatter is off by a fifth. With a fault put into the product, it stops at the first catch.
Ctrl-C reports on the models so far.
"""

import argparse
import sys
import traceback
from collections import Counter, defaultdict
from contextlib import nullcontext, suppress

import numpy as np
from joblib import Parallel, delayed, parallel_config

from benchmarks.tables import markdown
from tests.generated import judging
from tests.generated.faults import FAULTS


def judged(seed, fault):
    with FAULTS[fault].planted() if fault else nullcontext():
        try:
            return judging.judge(seed, checks=["check_prior"] if fault else None)
        except Exception:
            return judging.Record(seed, wrong=[traceback.format_exc(limit=-3)])


def report(records):
    counts, gaps = sum((each.counts for each in records), Counter()), defaultdict(list)
    for record in records:
        for kind, own in record.gaps.items():
            gaps[kind] += own
    scatter = {kind: np.sqrt(np.mean(np.square(own))) for kind, own in gaps.items()}
    rows = [
        [kind, counts[kind], f"{scatter[kind]:.2f}" if kind in scatter else ""] for kind in counts
    ]
    print(markdown(["kind", "held to the oracle", "scatter, in stated errors"], sorted(rows)))
    wrong = sum(bool(each.wrong) for each in records)
    unanswered = sum(bool(each.unanswered) for each in records)
    print(
        f"Of {len(records)} models, {wrong} had something wrong and {unanswered} went unanswered."
    )
    is_honest = all(0.8 <= each <= 1.2 for each in scatter.values())
    return not wrong and unanswered <= 0.05 * len(records) and is_honest


def main(count, first, fault, workers):
    records = []
    seeds = range(first, first + count)
    if fault:
        seeds = (seed for seed in seeds if FAULTS[fault].bears_on(judging.example(seed)))
    with parallel_config("loky", inner_max_num_threads=1), suppress(KeyboardInterrupt):
        tasks = (delayed(judged)(seed, fault) for seed in seeds)
        for record in Parallel(workers, return_as="generator", batch_size=1)(tasks):
            records.append(record)
            for line in [*record.wrong, *(f"unanswered: {each}" for each in record.unanswered)]:
                print(f"seed {record.seed}, {line}", flush=True)
            if fault and record.wrong:
                break
    return report(records)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=1000)
    parser.add_argument("first", type=int, nargs="?", default=0)
    parser.add_argument("--fault", choices=FAULTS)
    parser.add_argument("--workers", type=int, default=-1)
    sys.exit(int(not main(**vars(parser.parse_args()))))
