"""``conjucheck history``: a prior for a new study, from a table of earlier ones."""

from argparse import ArgumentParser, Namespace

from conjucheck.commands import Outcome
from conjucheck.file_options import add_file_options, file_source

#: The columns that give each study's size, and the family that each implies.
_SIZES = {
    "trials": ("BetaBinomial", "the patients behind each count of responders"),
    "exposure": ("GammaPoisson", "the exposure behind each count of events"),
    "se": ("NormalKnownVariance", "the standard error of each mean"),
    "n": ("NormalKnownVariance", "the observations behind each mean"),
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(reads=("data",))
    parser.epilog = "Centre and heterogeneity are logits for proportions, and logs for rates."
    add = parser.add_argument
    add("data", metavar="STUDIES", help="a table with a row for each study; - for standard input")
    add("--column", metavar="NAME", help="each study's responders, events or mean")
    for name, (_, meaning) in _SIZES.items():
        add(f"--{name}", metavar="NAME", help=meaning)
    add("--data-sd", type=float, metavar="X", help="for means, the sd of one observation")
    add("--study", metavar="NAME", help="a column of names")
    add("--centre", type=float, metavar="X", help="the prior mean of the studies' centre")
    add("--centre-sd", type=float, metavar="X", help="the prior sd of their centre")
    add(
        "--heterogeneity-sd",
        type=float,
        metavar="X",
        help="the scale of the half-normal prior on the sd between studies",
    )
    add("--level", type=float, default=0.95, metavar="P", help="of intervals (default 0.95)")
    add("--unit", metavar="WORD", help="what sizes count, such as patients or events")
    add("--code", choices=["pymc", "stan"], help="also write the prior as code")
    add_file_options(parser)


def run(args: Namespace) -> Outcome:
    from conjucheck.files.table import read_columns
    from conjucheck.files.text import quoted
    from conjugate import FAMILIES, InputError
    from conjugate.errors import RowError
    from validation.text.wording import counted
    from validation.trials.earlier_studies import history

    sizes = [name for name in _SIZES if getattr(args, name) is not None]
    families = {_SIZES[name][0] for name in sizes}
    if len(families) != 1:
        raise InputError(
            "name the column of sizes with one of --trials (for proportions), --exposure (for "
            "rates) and --se or --n (for means)"
        )
    if args.data_sd is not None and sizes[0] not in ("se", "n"):
        raise InputError(f"--data-sd is for means, so it cannot go with --{sizes[0]}")
    source = file_source(args.data, args)
    asked = [args.column, *(getattr(args, name) for name in sizes)]
    table = read_columns(source, asked, [args.study] if args.study else [])
    arguments = dict(zip(["y", *sizes], table.numbers, strict=True))
    try:
        found = history(
            FAMILIES[families.pop()],
            **arguments,
            **({} if args.data_sd is None else {"data_sd": args.data_sd}),
            centre=args.centre,
            centre_sd=args.centre_sd,
            heterogeneity_sd=args.heterogeneity_sd,
            names=table.labels[0].tolist() if args.study else None,
            level=args.level,
            outcome=table.names[0],
            unit=args.unit,
            code=args.code,
        )
    except RowError as error:
        column = quoted(dict(zip(arguments, table.names, strict=False))[error.argument])
        raise source.error(f"{column} {error.problem}", table.rows[error.index[0]]) from None
    notes = tuple(source.notes)
    if table.skipped:
        notes += (f"Left out {counted(table.skipped, 'row')} with an empty or NA cell.",)
    return Outcome(found, notes)
