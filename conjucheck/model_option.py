"""``--model FILE.py``, which stands where ``--prior`` does."""

from argparse import ArgumentParser, Namespace
from typing import Any, NamedTuple


class NamedModel(NamedTuple):
    """A Python file, and which of its models is meant if it has several."""

    path: str
    name: str | None

    def __fspath__(self) -> str:
        return self.path

    def __str__(self) -> str:
        return f"{self.path}:{self.name}" if self.name else self.path


def _named_model(text: str) -> NamedModel:
    path, _, name = text.rpartition(":")
    return NamedModel(path, name) if path and name.isidentifier() else NamedModel(text, None)


def add_model_option(parser: ArgumentParser, help: str) -> None:
    parser.add_argument(
        "--model", action="append", type=_named_model, metavar="FILE.py[:NAME]", help=help
    )
    parser.set_defaults(reads=(*parser.get_default("reads"), "model"))


def load_models(args: Namespace) -> list[Any]:
    """Each file is run once, however many of its models are named."""
    from conjucheck.model_file import ModelFile
    from conjugate import InputError

    files = {}
    for path in dict.fromkeys(each.path for each in args.model):
        try:
            files[path] = ModelFile(path)
        except SystemExit:
            # Its status would be read as a verdict.
            raise InputError(f"{path} called exit() before it could be checked") from None
    return [files[each.path].model(each.name, f"--model {each.path}:NAME") for each in args.model]
