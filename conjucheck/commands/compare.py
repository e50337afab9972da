"""``conjucheck compare``"""

import re
from argparse import ArgumentParser, Namespace
from typing import Any, NamedTuple

from conjucheck.commands import Outcome
from conjucheck.data_options import add_data_options, load_single, refuse_data_options
from conjucheck.file_options import add_draws_options, draws_source
from conjucheck.model_option import add_model_option, load_models


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "draws",
        nargs="+",
        metavar="DRAWS",
        help="ArviZ netCDF or zarr, Stan CSV (one file a chain), or a table of draws",
    )
    add("--data", metavar="FILE", help="the data that the sampler saw; - for standard input")
    add(
        "--variable",
        action="append",
        default=[],
        metavar="PARAMETER=NAME[:SCALE]",
        help="where the draws use another name or scale, such as sigma2=sigma:sd or beta=a,b",
    )
    add(
        "--tolerance",
        type=float,
        default=0.15,
        metavar="SD",
        help="the error that a pass rules out (0.15)",
    )
    add(
        "--approximate",
        action="store_true",
        help="for ADVI, Laplace or Pathfinder: fail only an error beyond the tolerance",
    )
    add("--seed", type=int, default=0, metavar="N", help="of the reference for a --model (0)")
    add_data_options(parser, required=False)
    add_draws_options(parser)
    parser.set_defaults(reads=("draws", "data"))
    add_model_option(parser, "in place of --prior and --data: a file with a PyMC or Bambi model")


def _variables(texts: list[str]) -> dict[str, Any]:
    from conjugate import InputError

    variables: dict[str, Any] = {}
    for text in texts:
        parameter, _, sources = (part.strip() for part in text.partition("="))
        if not sources or parameter in variables:
            raise InputError(
                "--variable should look like sigma2=sigma:sd, once for each parameter, not "
                f"{text!r}"
            )
        variables[parameter] = []
        # Commas and colons in brackets belong to a label, such as r[308,a:b].
        for source in re.split(r",(?![^[]*\])", sources):
            name, *scale = re.split(r":(?![^[]*\])", source, maxsplit=1)
            variables[parameter].append((name.strip(), "".join(scale).strip() or "same"))
    return variables


class _Against(NamedTuple):
    """What the draws are held against, and what the output says of it."""

    posterior: Any
    prior: Any
    notes: tuple[str, ...]
    extra: dict[str, Any]


def _against(args: Namespace) -> _Against:
    from conjugate import InputError

    if args.model:
        refuse_data_options(args)
        if len(args.model) > 1:
            raise InputError("give --model once")
        return _Against(load_models(args)[0], None, (), {"seed": args.seed})
    if not args.prior:
        raise InputError("give --prior with its data, or --model")
    loaded = load_single(args)
    return _Against(loaded.posterior, loaded.prior, loaded.notes, {"n": loaded.n})


def run(args: Namespace) -> Outcome:
    from conjucheck.files.draws import DrawFiles
    from conjugate import InputError
    from validation.verdict.checks import compare

    variables = _variables(args.variable)
    against = _against(args)
    sources = [draws_source(path, args) for path in args.draws]
    draws = DrawFiles(sources)
    try:
        result = compare(
            draws,
            against.posterior,
            args.tolerance,
            variables=variables,
            prior=against.prior,
            approximate=args.approximate,
            seed=args.seed,
        )
    except InputError as error:
        names = [source.name for source in sources]
        if str(error).startswith(tuple(name + mark for name in names for mark in ":,")):
            raise
        hint = f". {sources[0].hint}" if "no variable" in str(error) else ""
        raise InputError(f"{', '.join(names)}: {error}{hint}") from None
    notes = [f"{source.name}: {note}" for source in sources for note in dict.fromkeys(source.notes)]
    return Outcome(result, (*against.notes, *notes), against.extra)
