"""Generated designs against an oracle: python -m benchmarks.generated_designs [COUNT] [FIRST_SEED]

It exits with 1 if a number is wrong, over 5% go unanswered, or stated errors are off by a fifth.
"""

import sys

import numpy as np

from benchmarks.tables import markdown
from tests.generated import designs


def row(name, audits):
    wrong = sum(bool(each.faults) for each in audits)
    unanswered = sum(bool(each.unanswered) for each in audits)
    return [name, len(audits), sum(each.figures for each in audits), wrong, unanswered]


def main(count=1000, first=0):
    audits = []
    for seed in range(first, first + count):
        audits.append(audit := designs.audited(seed))
        for fault in audit.faults:
            print(f"seed {seed}, {audit.question}: {fault}", flush=True)
        if audit.unanswered:
            print(f"seed {seed}, {audit.question}, unanswered: {audit.unanswered}", flush=True)
    names = [question.__name__ for question in designs.QUESTIONS]
    rows = [row(name, [each for each in audits if each.question == name]) for name in names]
    *_, wrong, unanswered = total = row("all", audits)
    print(markdown(["question", "designs", "checks", "wrong", "unanswered"], [*rows, total]))
    ratios = np.array([ratio for each in audits for ratio in each.error_ratios] or [1.0])
    scatter = np.sqrt(np.mean(ratios**2))
    print(
        f"Measured over stated errors: root mean square {scatter:.3f}, "
        f"from {ratios.min():.3f} to {ratios.max():.3f}"
    )
    return wrong > 0 or unanswered > 0.05 * count or not 0.8 <= scatter <= 1.2


if __name__ == "__main__":
    sys.exit(int(main(*map(int, sys.argv[1:]))))
