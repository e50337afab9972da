"""``conjucheck compare``"""

from argparse import ArgumentParser, Namespace
from typing import Any

from conjucheck.commands import Outcome
from conjucheck.data_options import add_data_options, load_single


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "draws",
        nargs="+",
        metavar="DRAWS",
        help="ArviZ netCDF, CmdStan CSV (one file a chain) or CSV with chain and draw columns",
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
    add_data_options(parser)
    parser.set_defaults(reads=("draws", "data"))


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
        pairs = (source.partition(":") for source in sources.split(","))
        variables[parameter] = [(name.strip(), scale.strip() or "same") for name, _, scale in pairs]
    return variables


def run(args: Namespace) -> Outcome:
    from conjucheck.files.draws import read_draws
    from conjugate import InputError
    from validation.checks import compare

    loaded, variables = load_single(args), _variables(args.variable)
    file = read_draws(args.draws, decimal=args.decimal)
    try:
        result = compare(
            file.variables,
            loaded.posterior,
            args.tolerance,
            variables=variables,
            prior=loaded.prior,
            divergences=file.divergences,
        )
    except InputError as error:
        raise InputError(f"{', '.join(args.draws)}: {error}") from None
    return Outcome(result, loaded.notes, {"n": loaded.n})
