"""Send a command's outcome to the terminal, the report and the JSON file."""

import json
import shlex
import sys
import warnings
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout

from conjucheck.commands import Outcome
from conjucheck.files.output import check_destinations, standard_output, write_text
from conjucheck.files.text import printable
from validation.core.results import plain
from validation.core.versions import versions

JSON_FORMAT = 1


def _paths(args: Namespace, names: Sequence[str]) -> list[str]:
    values = [getattr(args, name) for name in names]
    return [p for value in values if value for p in ([value] if isinstance(value, str) else value)]


def _outputs(args: Namespace) -> list[str]:
    return _paths(args, ["report", "json", *args.writes])


def check_paths(args: Namespace) -> None:
    """Before any long work, so that a slip in a path costs nothing."""
    check_destinations(_outputs(args), _paths(args, args.reads))


@contextmanager
def quiet() -> Iterator[None]:
    """Keep libraries' warnings and prints out of the command's own output."""
    with warnings.catch_warnings(action="ignore"), redirect_stdout(sys.stderr):
        yield


def deliver(outcome: Outcome, args: Namespace, argv: Sequence[str]) -> None:
    result, used = outcome.result, versions(sampled=outcome.sampled)
    seed = getattr(result, "seed", None)
    unseeded = seed is not None and getattr(args, "seed", seed) is None
    command = shlex.join(["conjucheck", *argv, *(["--seed", str(seed)] if unseeded else [])])
    if args.json:
        head = {"format": JSON_FORMAT, "command": command, "versions": used, "seed": seed}
        document = head | {"notes": outcome.notes} | result.to_dict() | plain(outcome.extra)
        write_text(args.json, json.dumps(document, indent=1, allow_nan=False) + "\n")
    if args.report:
        import reports

        provenance = reports.Provenance(used, seed, command, outcome.notes)
        write_text(args.report, reports.render(result, provenance))
    lines = [*result.describe().split("\n"), *(f"Note: {note}" for note in outcome.notes)]
    lines += [f"Report: {args.report}"] if args.report not in (None, "-") else []
    with standard_output():
        stream = sys.stderr if "-" in _outputs(args) else sys.stdout
        print("\n".join(map(printable, lines)), file=stream)
