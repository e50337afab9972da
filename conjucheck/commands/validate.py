"""``conjucheck validate``"""

from argparse import ArgumentParser, Namespace
from functools import partial

from conjucheck.commands import Outcome

_SETTINGS = ("families", "samplers", "tolerance", "simulated", "workers")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    repeated = partial(add, action="append", metavar="NAME")
    repeated("--family", dest="families", help="such as NormalInverseGamma; all by default")
    samplers = "nutpie (the default), pymc, metropolis, slice or numpyro; repeat to compare"
    repeated("--sampler", dest="samplers", help=samplers)
    add("--seed", type=int, metavar="N", help="a fresh one by default, which the output records")
    add("--tolerance", type=float, metavar="SD", help="the error that a pass rules out (0.05)")
    add(
        "--simulated",
        type=int,
        metavar="N",
        help="simulated cases for each family (16; 1 for other samplers than nutpie)",
    )
    add("--workers", type=int, metavar="N", help="processes to use; all cores by default")
    add("--self-test", action="store_true", help="plant faults and count false alarms instead")
    parser.set_defaults(report="conjucheck-validate.html")


def run(args: Namespace) -> Outcome:
    from conjucheck.progress import progress_bar
    from conjugate import InputError

    given = {name: getattr(args, name) for name in _SETTINGS}
    options = {name: value for name, value in given.items() if value is not None}
    if args.self_test:
        if options:
            raise InputError("--self-test has fixed cases and settings; it takes only --seed")
        from validation.self_test.run import self_test

        with progress_bar("scenario") as progress:
            return Outcome(self_test(args.seed, progress=progress), sampled=True)

    from validation.suite.run import validate

    with progress_bar("case") as progress:
        return Outcome(validate(seed=args.seed, progress=progress, **options), sampled=True)
