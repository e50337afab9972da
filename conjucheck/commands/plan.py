"""``conjucheck plan``: what a trial's decision rule will do, before there are data."""

from argparse import ArgumentParser, Namespace

from conjucheck.commands import Outcome


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "An arm's first --prior is the stated one. Any others are set beside it."
    add = parser.add_argument
    add(
        "--prior",
        action="append",
        required=True,
        metavar="[ARM=]CALL",
        help='such as "placebo=BetaBinomial(11, 32)"; with one arm, the call alone',
    )
    add("--n", required=True, metavar="TEXT", help='such as "active=24, placebo=6", or one number')
    add(
        "--claim",
        action="append",
        required=True,
        metavar="TEXT",
        help='such as "active - placebo > 0"; repeat it for criteria that must all be met',
    )
    add(
        "--threshold",
        action="append",
        type=float,
        metavar="P",
        help="the probability that a claim must reach (default 0.975); once, or once for each",
    )
    add("--truth", metavar="TEXT", help='the true values hoped for: "active=0.55, placebo=0.25"')
    add("--power", type=float, metavar="P", help="find the sample size for this power at --truth")
    add(
        "--belief",
        action="append",
        default=[],
        metavar="[ARM=]CALL",
        help="about an arm before the trial, for the probability of success (default: its prior)",
    )
    add(
        "--interim",
        action="append",
        default=[],
        metavar="[ARM:]TEXT",
        help='an arm\'s result so far, such as "active: successes=7, trials=12"',
    )
    add("--control", metavar="ARM", help="the arm that may drift (default: the narrower prior's)")
    add(
        "--drift",
        nargs=2,
        type=float,
        metavar=("LOW", "HIGH"),
        help="the range of the control arm's true value",
    )
    add("--unit", metavar="WORD", help="what --n counts, such as events or visitors")


def run(args: Namespace) -> Outcome:
    from conjucheck import arm_options
    from conjugate import InputError
    from validation.trials.arm import ONLY_ARM
    from validation.trials.plans import plan

    if not any(map(arm_options.names_an_arm, args.prior)):
        args.prior = [f"{ONLY_ARM}={text}" for text in args.prior]
        args.belief = [
            text if arm_options.names_an_arm(text) else f"{ONLY_ARM}={text}" for text in args.belief
        ]
    stated, others = arm_options.stated_and_others(arm_options.priors_by_arm("--prior", args.prior))
    beliefs = arm_options.priors_by_arm("--belief", args.belief)
    if any(len(own) > 1 for own in beliefs.values()):
        raise InputError("give --belief once for each arm")
    arms = list(stated)
    trial = plan(
        stated,
        arm_options.numbers_by_arm("--n", args.n, arms),
        arm_options.criteria(args.claim, args.threshold),
        alternatives=others,
        control=args.control,
        truth=arm_options.numbers_by_arm("--truth", args.truth, arms) if args.truth else None,
        power=args.power,
        beliefs={arm: own[0] for arm, own in beliefs.items()},
        drift=args.drift,
        unit=args.unit,
    )
    if args.interim:
        trial = trial.after(**arm_options.summaries_by_arm("--interim", args.interim, arms))
    # Worked out here, where libraries' warnings are kept from the output.
    _ = trial.appraisal
    return Outcome(trial)
