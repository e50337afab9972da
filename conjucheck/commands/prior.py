"""``conjucheck prior``: check a prior against a data file, or the priors of a model."""

from argparse import ArgumentParser, Namespace
from typing import Any

from conjucheck.commands import Outcome
from conjucheck.data_options import add_analysis_options, load, refuse_data_options
from conjucheck.model_option import add_model_option, load_models

_FOR_MODELS = ("draws", "refits", "truth", "replicates")


def add_arguments(parser: ArgumentParser) -> None:
    add_analysis_options(parser, required=False)
    parser.epilog = "The first --prior or --model is checked. Any others join the alternatives."
    add = parser.add_argument
    add("--claim", metavar="TEXT", help='such as "theta > 0", "0.1 < theta < 0.3" or "theta != 0"')
    add(
        "--threshold",
        type=float,
        default=0.975,
        metavar="P",
        help="the probability at which the claim is accepted (default 0.975)",
    )
    add("--unit", metavar="WORD", help='what the report counts the data in, such as "patients"')
    add("--mcmc", action="store_true", help="cross-check with PyMC, and exit with its verdict")
    add("--seed", type=int, metavar="N", help="for --mcmc and --model")
    add_model_option(parser, "in place of --prior and data: a PyMC or Bambi model; the file is run")
    add = parser.add_argument_group("with --model").add_argument
    add("--draws", type=int, metavar="N", help="in each chain (default 1000)")
    add("--refits", type=int, metavar="N", help="for priors other than the claim's (default 30)")
    add("--truth", metavar="TEXT", help='true values at which to simulate, such as "0, -1"')
    add("--replicates", type=int, metavar="N", help="data sets to simulate at each true value")


def run(args: Namespace) -> Outcome:
    from conjugate import InputError
    from validation.priors.check import check_prior

    common = {name: getattr(args, name) for name in ("claim", "threshold", "level", "unit", "seed")}
    if args.model:
        return _run_model(args, common)
    if not args.prior:
        raise InputError("give --prior with data, or --model")
    if needless := [name for name in _FOR_MODELS if getattr(args, name) is not None]:
        raise InputError(f"--{needless[0]} goes with --model; a conjugate prior's check is exact")
    loaded = load(args)
    check = check_prior(
        loaded.prior,
        alternatives=loaded.priors[1:],
        names=loaded.names,
        outcome=loaded.outcome,
        mcmc=args.mcmc,
        **common,
        **loaded.arguments,
    )
    return Outcome(check, loaded.notes)


def _run_model(args: Namespace, common: dict[str, Any]) -> Outcome:
    from conjucheck.progress import progress_bar
    from conjucheck.truths import parse_truth
    from validation.priors.check import check_prior

    refuse_data_options(args)
    options = {name: getattr(args, name) for name in _FOR_MODELS if getattr(args, name) is not None}
    if "truth" in options:
        options["truth"] = parse_truth(options["truth"])
    model, *others = load_models(args)
    names = [each.name or each.path for each in args.model[1:]]
    with progress_bar("step") as progress:
        check = check_prior(
            model,
            alternatives=dict(zip(names, others, strict=True)),
            mcmc=args.mcmc,
            progress=progress,
            **common,
            **options,
        )
    return Outcome(check, sampled=True)
