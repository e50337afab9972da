"""``conjucheck prior``: check a prior against a data file, or the priors of a model."""

from argparse import ArgumentParser, Namespace
from typing import Any

from conjucheck.commands import Outcome
from conjucheck.data_options import (
    add_analysis_options,
    constant_design,
    load,
    refuse_data_options,
    refuse_file_options,
)
from conjucheck.model_option import add_model_option, load_models

_FOR_MODELS = ("draws", "refits", "potential", "truth", "replicates")


def add_arguments(parser: ArgumentParser) -> None:
    add_analysis_options(parser, required=False)
    parser.epilog = (
        "The first --prior or --model is checked. Any others join the alternatives. For a prior in "
        'each arm, write --prior "ARM=CALL", with --by or with --summary "ARM: TEXT". With no '
        "data, the prior is described alone."
    )
    add = parser.add_argument
    add(
        "--claim",
        action="append",
        metavar="TEXT",
        help='such as "theta > 0", "0.1 < theta < 0.3", "theta != 0" or "active - placebo > 0"; '
        "repeat it for criteria that must all be met",
    )
    add(
        "--threshold",
        action="append",
        type=float,
        metavar="P",
        help="the probability at which a claim is accepted (default 0.975); once, or once for each",
    )
    add("--unit", metavar="WORD", help='what the report counts the data in, such as "patients"')
    add("--mcmc", action="store_true", help="cross-check with PyMC, and exit with its verdict")
    add("--seed", type=int, metavar="N", help="for --mcmc and --model")
    add_model_option(parser, "in place of --prior and data: a PyMC or Bambi model; the file is run")
    add = parser.add_argument_group("with --model").add_argument
    add("--draws", type=int, metavar="N", help="in each chain (default 1000)")
    add("--refits", type=int, metavar="N", help="for priors other than the claim's (default 30)")
    add(
        "--potential",
        action="append",
        metavar="NAME=ROLE",
        help="say that a Potential is part of the prior or of the likelihood, as in belief=prior",
    )
    add("--truth", metavar="TEXT", help='true values at which to simulate, such as "0, -1"')
    add("--replicates", type=int, metavar="N", help="data sets to simulate at each true value")


def run(args: Namespace) -> Outcome:
    from conjucheck import arm_options
    from conjucheck.literals import parse_prior
    from conjugate import InputError
    from validation.prior_checks import check_prior

    common = {name: getattr(args, name) for name in ("level", "unit", "seed")}
    criteria = arm_options.criteria(args.claim or [None], args.threshold)
    if len(criteria) > 1:
        common["claim"] = criteria
    else:
        common["claim"], common["threshold"] = criteria.popitem()
    if args.model:
        return _run_model(args, common)
    if not args.prior:
        raise InputError("give --prior with data, or --model")
    if needless := [name for name in _FOR_MODELS if getattr(args, name) is not None]:
        raise InputError(f"--{needless[0]} goes with --model; a conjugate prior's check is exact")
    if any(map(arm_options.names_an_arm, args.prior)):
        return _run_arms(args, common | {"mcmc": args.mcmc})
    if args.data is None and args.summary is None:
        prior, *others = map(parse_prior, args.prior)
        design = _design_without_data(args)
        return Outcome(check_prior(prior, alternatives=others, mcmc=args.mcmc, **common, **design))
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


def _design_without_data(args: Namespace) -> dict[str, Any]:
    design = constant_design(args)
    refuse_file_options(args, "but none is given", but=design)
    return design


def _run_arms(args: Namespace, common: dict[str, Any]) -> Outcome:
    from conjucheck import arm_options
    from conjugate import InputError
    from validation.prior_checks import check_prior

    stated, others = arm_options.stated_and_others(arm_options.priors_by_arm("--prior", args.prior))
    if args.data is None and args.summary is None:
        data = _design_without_data(args)
    elif args.data is None:
        refuse_file_options(args, "so it cannot go with --summary")
        data = {"summary": arm_options.summaries_by_arm("--summary", args.summary, list(stated))}
    elif args.by is None:
        raise InputError("with a prior for each arm, name the column of arms with --by")
    else:
        # Any arm's prior says how the file is to be read.
        loaded = load(Namespace(**vars(args) | {"prior": [args.prior[0].partition("=")[2]]}))
        check = check_prior(
            stated, alternatives=others, outcome=loaded.outcome, **common, **loaded.arguments
        )
        return Outcome(check, loaded.notes)
    return Outcome(check_prior(stated, alternatives=others, **common, **data))


def _run_model(args: Namespace, common: dict[str, Any]) -> Outcome:
    from conjucheck.progress import progress_bar
    from conjucheck.truths import parse_truth
    from validation.prior_checks import check_prior

    refuse_data_options(args)
    options = {name: getattr(args, name) for name in _FOR_MODELS if getattr(args, name) is not None}
    if "truth" in options:
        options["truth"] = parse_truth(options["truth"])
    options["potentials"] = dict(text.rpartition("=")[::2] for text in options.pop("potential", []))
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
