"""Parse the command line, run one command and turn its outcome into an exit status."""

import argparse
import io
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from conjucheck.commands import COMMANDS

_STATUS = {None: 0, "pass": 0, "fail": 1, "inconclusive": 3}
_BAD_INPUT, _CRASH, _INTERRUPTED, _READER_LEFT = 2, 70, 130, 141


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="conjucheck",
        description="Hold MCMC against exact Bayesian answers.",
        epilog="Exit status: 0 pass or done, 1 fail, 2 bad input, 3 inconclusive.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        module = import_module(f"conjucheck.commands.{name}")
        command.add_argument("--report", metavar="FILE.html", help="write the HTML report here")
        command.add_argument(
            "--json", metavar="FILE", help="write JSON here; - for standard output"
        )
        # A command lists which of its arguments name files that it reads or writes.
        command.set_defaults(run=module.run, reads=(), writes=())
        module.add_arguments(command)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Results hold signs such as σ, which not every terminal's encoding has.
        sys.stdout.reconfigure(errors="backslashreplace")
    args = build_parser().parse_args(argv)

    from conjucheck import delivery
    from conjucheck.files.text import printable
    from conjugate import InputError

    try:
        delivery.check_paths(args)
        with delivery.quiet():
            outcome = args.run(args)
        delivery.deliver(outcome, args, argv)
    except InputError as error:
        with suppress(OSError):  # standard error may be on the same full disk
            print(f"conjucheck {args.command}: error: {printable(str(error))}", file=sys.stderr)
        return _BAD_INPUT
    except BrokenPipeError:  # the reader left, as `head` does
        return _READER_LEFT
    except KeyboardInterrupt:
        print(f"conjucheck {args.command}: interrupted", file=sys.stderr)
        return _INTERRUPTED
    except Exception:
        # Python's own status for a crash is 1, which here would read as a failed check.
        sys.excepthook(*sys.exc_info())
        return _CRASH
    return _STATUS[getattr(outcome.result, "verdict", None)]
