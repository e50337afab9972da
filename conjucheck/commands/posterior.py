"""``conjucheck posterior``: the exact posterior for a prior and a data file."""

from argparse import ArgumentParser, Namespace

from conjucheck.commands import Outcome
from conjucheck.data_options import add_analysis_options, load_single


def add_arguments(parser: ArgumentParser) -> None:
    add_analysis_options(parser)


def run(args: Namespace) -> Outcome:
    from validation.exact.posterior import summarise_posterior

    loaded = load_single(args)
    result = summarise_posterior(
        loaded.prior,
        names=loaded.names,
        level=args.level,
        outcome=loaded.outcome,
        **loaded.arguments,
    )
    return Outcome(result, loaded.notes)
