"""``conjucheck study``: bias, MSE and coverage over true values, sample sizes and priors."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Any

from conjucheck import run_options
from conjucheck.commands import Outcome
from conjucheck.model_option import add_model_option, load_models

if TYPE_CHECKING:
    from validation.studies.wrong_models import WrongModel


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--prior",
        action="append",
        metavar="CALL",
        help='such as "BetaBinomial(a=2, b=5)"; repeat it to compare priors',
    )
    add_model_option(parser, "in place of --prior: a PyMC or Bambi model; the file is run")
    add(
        "--truth",
        required=True,
        metavar="TEXT",
        help='a value or a list for each parameter, such as "theta=[100, 112], sigma2=169"',
    )
    add("--n", type=int, nargs="+", action="extend", help="the sample sizes; a model has its own")
    add("--claim", metavar="TEXT", help='with --model: also score accepting, say, "b[wrist] < 0"')
    add("--threshold", type=float, metavar="P", help="at which it is accepted (default: 0.975)")
    run_options.add_design_option(parser)
    add("--replicates", type=int, metavar="N", help="a point (default: 10000; 200 if sampled)")
    add("--probability", type=float, metavar="P", help="of the intervals (default: 0.95)")
    add("--csv", metavar="FILE", help="write the tidy table here; - for standard output")

    wrong = parser.add_argument_group("data from a wrong model").add_mutually_exclusive_group()
    wrong.add_argument("--heavy-tails", type=float, metavar="DF", help="Student t errors")
    wrong.add_argument(
        "--outliers",
        metavar="TEXT",
        help='a share of observations from other parameter values: "share=0.05, theta=160"',
    )
    wrong.add_argument(
        "--overdispersion",
        type=float,
        metavar="SD",
        help="the first parameter varies between observations with this sd",
    )

    add = parser.add_argument_group("PyMC").add_argument
    add("--mcmc", action="store_true", help="fit the same replicates with PyMC too, and compare")
    add("--draws", type=int, metavar="N", help="in each chain (default: 1000)")
    add("--tune", type=int, metavar="N", help="tuning steps in each chain (default: 300)")
    run_options.add_run_options(parser)
    parser.set_defaults(writes=("csv", "checkpoint"), stdout=sys.stdout)


def run(args: Namespace) -> Outcome:
    import validation
    from conjucheck.files.output import write_text
    from conjucheck.literals import parse_keywords, parse_prior
    from conjucheck.progress import progress_bar
    from conjucheck.truths import parse_truth
    from conjugate import InputError

    if bool(args.prior) == bool(args.model):
        raise InputError("give either --prior or --model")
    if args.prior and not args.n:
        raise InputError("--prior needs --n, the sample sizes")
    if args.threshold is not None and args.claim is None:
        raise InputError("--threshold goes with --claim")
    sampled = bool(args.mcmc or args.model)
    if not sampled and (args.draws is not None or args.tune is not None):
        raise InputError("--draws and --tune go with --mcmc or --model")
    names = ("replicates", "probability", "mcmc", "draws", "tune", "claim", "threshold")
    settings, wrong_model = run_options.given(args, *names), _wrong_model(args)
    priors: Any
    truth: Any
    if args.model:
        truth = parse_truth(args.truth)
        priors = dict(zip(map(str, args.model), load_models(args), strict=True))
    else:
        priors = [parse_prior(text, settings.get("design")) for text in args.prior]
        truth = parse_keywords("--truth", args.truth)
    with progress_bar("block") as progress:
        result = validation.study(
            priors, truth, args.n, wrong_model=wrong_model, progress=progress, **settings
        )
    if args.csv:
        # The command runs with standard output diverted, to keep libraries' prints out of it.
        with redirect_stdout(args.stdout):
            write_text(args.csv, result.to_csv())
    return Outcome(result, sampled=sampled)


def _wrong_model(args: Namespace) -> WrongModel | None:
    from conjucheck.literals import parse_keywords
    from validation.studies import HeavyTails, Outliers, Overdispersion

    if args.outliers is not None:
        values = parse_keywords("--outliers", args.outliers)
        return Outliers(values.pop("share", None), values)
    if args.heavy_tails is not None:
        return HeavyTails(args.heavy_tails)
    return None if args.overdispersion is None else Overdispersion(args.overdispersion)
