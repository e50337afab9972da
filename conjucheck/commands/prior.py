"""``conjucheck prior``: check a prior against a data file."""

from argparse import ArgumentParser, Namespace

from conjucheck.commands import Outcome
from conjucheck.data_options import add_analysis_options, load


def add_arguments(parser: ArgumentParser) -> None:
    add_analysis_options(parser)
    parser.epilog = "The first --prior is checked. Any others join the table of alternatives."
    add = parser.add_argument
    add("--claim", metavar="TEXT", help='such as "theta > 0"; a predictor\'s name will do too')
    add(
        "--threshold",
        type=float,
        default=0.975,
        metavar="P",
        help="the probability at which the claim is accepted (default 0.975)",
    )
    add("--mcmc", action="store_true", help="cross-check with PyMC, and exit with its verdict")
    add("--seed", type=int, metavar="N", help="for --mcmc")


def run(args: Namespace) -> Outcome:
    from validation.priors.check import check_prior

    loaded = load(args)
    check = check_prior(
        loaded.prior,
        claim=args.claim,
        threshold=args.threshold,
        alternatives=loaded.priors[1:],
        names=loaded.names,
        mcmc=args.mcmc,
        seed=args.seed,
        **loaded.arguments,
    )
    return Outcome(check, loaded.notes)
