"""The options that name a prior and its data, and the reading of both."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from conjucheck.file_options import add_file_options, file_source

if TYPE_CHECKING:
    from conjugate import Family
    from validation.exact.observed import Observed

#: The arguments of ``update`` that take a column or one number for all rows.
_PER_ROW = {
    "trials": "the trials behind each count of successes",
    "exposure": "the exposure behind each count of events",
    "successes": "the successes awaited in each row",
    "censored": "1 where observation stopped before the event",
    "data_sd": "each observation's own known sd",
}
_FILE_OPTIONS = ("column", "minus", "predictors", "by", *_PER_ROW)
_LAYOUT_OPTIONS = ("sheet", "decimal", "sep", "encoding", "skip")


def add_analysis_options(parser: ArgumentParser, required: bool = True) -> None:
    """For a command whose one input is the data file."""
    parser.add_argument(
        "data", nargs="?", metavar="DATA", help="CSV, TSV, xlsx or Parquet; - for standard input"
    )
    parser.add_argument("--by", metavar="NAME", help="a column of labels: analyse each group too")
    level = "the probability that each interval holds (default 0.95)"
    parser.add_argument("--level", type=float, default=0.95, metavar="P", help=level)
    parser.set_defaults(reads=("data",))
    add_data_options(parser, required)


def add_data_options(parser: ArgumentParser, required: bool = True) -> None:
    """The command itself adds ``data``, the file's path."""
    add = parser.add_argument_group("prior and data").add_argument
    add(
        "--prior",
        action="append",
        required=required,
        metavar="CALL",
        help='a constructor call, such as "NormalKnownVariance(mean=1.9, sd=0.95, data_sd=0.13)"',
    )
    add(
        "--summary",
        action="append",
        metavar="TEXT",
        help='in place of a data file, such as "n=9, mean=1.804" or "estimate=-0.7, se=0.36"',
    )
    add("--column", action="append", metavar="NAME", help="the outcome; repeat it for a vector")
    add("--minus", action="append", metavar="NAME", help="a column to subtract from the outcome")
    for name, meaning in _PER_ROW.items():
        flags = [_flag(name), "--se"] if name == "data_sd" else [_flag(name)]
        add(*flags, metavar="NAME|NUMBER", help=meaning)
    add(
        "--predictors",
        action="extend",
        nargs="+",
        metavar="NAME",
        help="a regression's columns; an intercept is added as beta[0]",
    )
    add_file_options(parser)


@dataclass(frozen=True, eq=False)
class Loaded:
    priors: list[Family]
    observed: Observed
    #: The data as ``check_prior`` takes them: ``y``, ``by`` and the design, or ``summary``.
    arguments: Mapping[str, Any]
    #: The column behind each label that has one, such as ``{"beta[1]": "age"}``.
    names: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    #: The name of the outcome's column, if it is one.
    outcome: str | None = None

    @property
    def prior(self) -> Family:
        return self.priors[0]

    @property
    def posterior(self) -> Family:
        return self.prior.absorb(self.observed.statistics)

    @property
    def n(self) -> float:
        """In ``prior.unit``: observations, trials or units of exposure."""
        return self.observed.n


def refuse_data_options(args: Namespace) -> None:
    """For a run with ``--model``."""
    from conjugate import InputError

    names = ["prior", "summary", *_FILE_OPTIONS]
    names += () if "draws" in args.reads else _LAYOUT_OPTIONS
    given = [_flag(name) for name in names if getattr(args, name, None) is not None]
    if given or args.data is not None:
        what = given[0] if given else "a data file"
        raise InputError(f"{what} cannot go with --model, since a model holds its priors and data")


def load_single(args: Namespace) -> Loaded:
    from conjucheck.arm_options import names_an_arm
    from conjugate import InputError

    if any(map(names_an_arm, args.prior)):
        raise InputError("a prior for each arm goes with `conjucheck prior` or `conjucheck plan`")
    if len(args.prior) > 1:
        raise InputError("give --prior once; `conjucheck prior` compares several")
    return load(args)


def load(args: Namespace) -> Loaded:
    from conjucheck.literals import parse_keywords
    from conjugate import InputError
    from validation.exact.observed import observe

    if (args.data is None) == (args.summary is None):
        raise InputError('give either a data file or a summary, such as --summary "n=9, mean=1.8"')
    if args.summary is None:
        return _load_file(args)
    refuse_file_options(args, "so it cannot go with --summary")
    if len(args.summary) > 1:
        raise InputError("give --summary once, or with a --prior for each arm once for each")
    priors, summary = _priors(args, {}), parse_keywords("--summary", args.summary[0])
    return Loaded(priors, observe(priors[0], None, summary, {}), {"summary": summary})


def refuse_file_options(args: Namespace, why: str, but: Container[str] = ()) -> None:
    from conjugate import InputError

    needless = _FILE_OPTIONS if "draws" in args.reads else _FILE_OPTIONS + _LAYOUT_OPTIONS
    for name in needless:
        if getattr(args, name, None) is not None and name not in but:
            raise InputError(f"{_flag(name)} describes a data file, {why}")


def constant_design(args: Namespace) -> dict[str, float]:
    """The options that give one number for all rows, rather than a column's name."""
    given = {name: text for name in _PER_ROW if (text := getattr(args, name)) is not None}
    return {name: float(text) for name, text in given.items() if _is_number(text)}


def _load_file(args: Namespace) -> Loaded:
    import numpy as np

    from conjucheck.files.table import read_columns
    from conjugate import InputError
    from conjugate.errors import RowError
    from validation.exact.observed import observe
    from validation.text.wording import counted

    # A g-prior needs the file; any other slip in the prior shows before a long read.
    priors = [] if args.predictors else _priors(args, {})
    given = {name: text for name in _PER_ROW if (text := getattr(args, name)) is not None}
    design: dict[str, Any] = constant_design(args)
    wanted: dict[str, list[Any]] = {
        "y": args.column or [None],
        "minus": args.minus or [],
        "X": [name for text in args.predictors or [] for name in text.split(",") if name.strip()],
    } | {name: [text] for name, text in given.items() if name not in design}
    if args.minus and len(args.minus) != len(wanted["y"]):
        raise InputError("give one --minus for each --column")
    by = [args.by] if getattr(args, "by", None) else []
    asked = [name for names in wanted.values() for name in names]
    source = file_source(args.data, args)
    table = read_columns(source, asked, by)

    read = zip(table.names, table.numbers, strict=False)
    found = {key: [next(read) for _ in names] for key, names in wanted.items()}
    outcomes = found["y"]
    if args.minus:
        pairs = zip(outcomes, found["minus"], strict=True)
        outcomes = [(f"{a} − {b}", x - y) for (a, x), (b, y) in pairs]
    design |= {name: found[name][0][1] for name in given if name not in design}
    entries = [name for name, _ in outcomes] if len(outcomes) > 1 else []
    if args.predictors:
        entries = ["intercept", *(name for name, _ in found["X"])]
        design["X"] = np.column_stack([np.ones(len(table.rows)), *(x for _, x in found["X"])])
        priors = _priors(args, {"X": design["X"], "n_coefficients": len(entries)})
    prior = priors[0]
    if len(outcomes) > 1 and not prior.outcome_axes:
        raise InputError("this prior is for one outcome, so give --column once")
    y = np.column_stack([x for _, x in outcomes]) if prior.outcome_axes else outcomes[0][1]

    try:
        observed = observe(prior, y, None, design)
    except RowError as error:
        problem = _in_file_terms(error, found | {"y": outcomes})
        raise source.error(problem, table.rows[error.index[0]]) from None
    notes = tuple(source.notes)
    if table.skipped:
        notes += (f"Left out {counted(table.skipped, 'row')} with an empty or NA cell.",)
    arguments = {"y": y, **design} | ({"by": table.labels[0]} if by else {})
    names = dict(zip(prior.labels, entries, strict=False))
    outcome = outcomes[0][0] if len(outcomes) == 1 else None
    return Loaded(priors, observed, arguments, names, notes, outcome)


def _priors(args: Namespace, supplied: Mapping[str, Any]) -> list[Family]:
    from conjucheck.literals import parse_prior
    from conjugate import InputError
    from validation.exact.marginals import require_single

    priors = [require_single("--prior", parse_prior(text, supplied)) for text in args.prior]
    options = {name: name for name in _PER_ROW} | {"X": "predictors"}
    taken = [options[name] for name in priors[0].data_arguments if name in options]
    for name in options.values():
        if getattr(args, name) is not None and name not in taken:
            hint = f"; it takes {', '.join(map(_flag, taken))}" if taken else ""
            raise InputError(f"{_flag(name)} has no meaning for this prior{hint}")
    if "predictors" in taken and not args.predictors:
        raise InputError("this prior needs a data file and --predictors")
    return priors


def _in_file_terms(error: Any, found: Mapping[str, Any]) -> str:
    from conjucheck.files.text import quoted

    if error.argument in _PER_ROW and error.argument not in found:
        subject = _flag(error.argument)
    else:
        names = [name for name, _ in found.get(error.argument, found["y"])]
        column = error.index[1] - (error.argument == "X") if len(error.index) > 1 else 0
        subject = quoted(names[column])
    return f"{subject} {error.problem}"


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
