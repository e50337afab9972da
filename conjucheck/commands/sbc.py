"""``conjucheck sbc``: simulation-based calibration of a prior's model or of the user's own."""

from argparse import ArgumentParser, Namespace
from typing import Any

from conjucheck import run_options
from conjucheck.commands import Outcome

_SETTINGS = ("n", "replicates", "draws", "tune", "target_accept", "tolerance", "false_alarm_rate")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", metavar="FILE.py", help="a Python file with a PyMC model; it is run")
    add("--model", metavar="NAME", help="which model in the file, or a function that returns it")
    add("--simulator", metavar="NAME", help="the file's function that simulates a replicate")
    add("--quantity", action="append", metavar="NAME", help="a function in the file to rank too")
    add("--prior", metavar="CALL", help='in place of a file, such as "BetaBinomial(a=2, b=5)"')
    add("--n", type=int, metavar="N", help="with --prior, the observations (default: 10)")
    run_options.add_design_option(parser)
    add("--replicates", type=int, metavar="N", help="data sets to fit (default: 1000)")
    add("--draws", type=int, metavar="N", help="in each chain, before thinning (default: 200)")
    add("--tune", type=int, metavar="N", help="tuning steps in each chain (default: 200)")
    add("--target-accept", type=float, metavar="P", help="of NUTS (default: 0.8)")
    add("--tolerance", type=float, metavar="X", help="the ECDF error a pass allows (default: 0.1)")
    add("--false-alarm-rate", type=float, metavar="P", help="of the whole run (default: 0.001)")
    run_options.add_run_options(parser)
    parser.set_defaults(reads=("file",), writes=("checkpoint",))


def run(args: Namespace) -> Outcome:
    import validation
    from conjucheck.progress import progress_bar
    from conjugate import InputError

    settings = run_options.given(args, *_SETTINGS)
    try:
        subject = _subject(args)
        with progress_bar("replicate") as progress:
            result = validation.sbc(**subject, **settings, progress=progress)
    except SystemExit:
        # Its status would be read as a verdict.
        raise InputError(f"{args.file} called exit() before the run could finish") from None
    return Outcome(result, sampled=True)


def _subject(args: Namespace) -> dict[str, Any]:
    from conjucheck.literals import parse_prior
    from conjugate import InputError

    if (args.file is None) == (args.prior is None):
        raise InputError("give either a Python file that holds a PyMC model, or --prior")
    if args.file is None:
        if args.model or args.simulator or args.quantity:
            raise InputError("--model, --simulator and --quantity name things in a Python file")
        return {"model": parse_prior(args.prior)}

    from conjucheck.model_file import ModelFile

    file = ModelFile(args.file)
    return {
        "model": file.model(args.model),
        "simulator": None if args.simulator is None else file[args.simulator],
        "quantities": {name: file[name] for name in args.quantity or []},
    }
