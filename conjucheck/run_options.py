"""The options of the commands that run many replicates."""

from argparse import ArgumentParser, Namespace
from typing import Any


def add_run_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("long runs").add_argument
    add("--seed", type=int, metavar="N", help="the same seed gives the same numbers")
    add("--workers", type=int, metavar="N", help="replicates to run at once (default: all cores)")
    add("--cluster", metavar="ADDRESS", help="run on the Dask scheduler at this address")
    add("--checkpoint", metavar="FILE", help="keep finished work here, and resume from it")


def add_design_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--design",
        metavar="TEXT",
        help='what the family needs besides n, such as "trials=5" or "X=[[1, 0], [1, 1]]"',
    )


def given(args: Namespace, *names: str) -> dict[str, Any]:
    """These options and the shared ones as keyword arguments, leaving defaults to the library."""
    from conjucheck.literals import parse_keywords
    from conjugate import InputError

    if args.checkpoint == "-":
        raise InputError("--checkpoint must name a file")
    values = {name: getattr(args, name) for name in (*names, "seed", "workers", "cluster")}
    values["checkpoint"] = args.checkpoint
    values["design"] = None if args.design is None else parse_keywords("--design", args.design)
    return {name: value for name, value in values.items() if value is not None}
