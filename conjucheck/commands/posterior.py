"""``conjucheck posterior``: the exact posterior for a prior and a data file."""

from argparse import ArgumentParser, Namespace

from conjucheck.commands import Outcome
from conjucheck.data_options import add_analysis_options, load_single


def add_arguments(parser: ArgumentParser) -> None:
    add_analysis_options(parser)
    add = parser.add_argument
    add("--ratio", action="store_true", help="the mean is a log ratio: give the ratio as well")
    add("--code", choices=["pymc", "stan"], help="also write the posterior as code")


def run(args: Namespace) -> Outcome:
    from validation.exact.posterior import summarise_posterior

    loaded = load_single(args)
    result = summarise_posterior(
        loaded.prior,
        names=loaded.names,
        level=args.level,
        outcome=loaded.outcome,
        ratio=args.ratio,
        code=args.code,
        **loaded.arguments,
    )
    return Outcome(result, loaded.notes)
