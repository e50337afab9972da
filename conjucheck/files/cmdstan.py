"""One chain from a CmdStan CSV file."""

import math
import re

from conjucheck.files.chains import DrawsFile, assemble
from conjucheck.files.delimited import read_text
from conjucheck.files.plain_draws import variable_columns
from conjucheck.files.text import quoted
from conjugate.errors import InputError


def is_cmdstan(data: bytes) -> bool:
    return re.search(rb"(?m)^\s*# *stan_version_major *=", data[:4096]) is not None


def read_cmdstan(name: str, data: bytes, decimal: str | None) -> DrawsFile:
    """Read UTF-8 text, and hold its length against what its settings promise."""
    pairs = re.findall(rb"(?m)^[ \t]*#[ \t]*(\w+) *= *(\w+)", data)
    settings = {key.decode(): value.decode() for key, value in reversed(pairs)}
    warmup, draws = _promised_rows(name, settings)
    # Comments become blank lines, which keeps the line numbers.
    data = re.sub(rb"(?m)^[ \t]*#.*", b"", data)
    if data.rpartition(b"\n")[2].strip():
        raise InputError(
            f"{name}, line {data.count(b'\n') + 1}: the file is truncated in the middle of this "
            "line. Wait for the sampler to finish, or run it again."
        )
    table = read_text(name, data, ["lp__"], decimal)
    if (found := len(table.rows)) != warmup + draws:
        cause = "is truncated" if found < warmup + draws else "is not one chain"
        including = f", {warmup} of them warm-up" if warmup else ""
        raise InputError(
            f"{name}: {cause}: it has {found} draws where its header promises {warmup + draws}"
            f"{including}. Pass each chain's file, unedited, from a finished run."
        )
    columns = variable_columns(table, decimal)
    return assemble(name, [(label, values[None, warmup:]) for label, values in columns])


def _promised_rows(name: str, settings: dict[str, str]) -> tuple[int, int]:
    """The numbers of saved warm-up draws and of draws after warm-up."""
    if (method := settings.get("method", "sample")) != "sample":
        raise InputError(
            f"{name}: holds the output of method {quoted(method)}, not MCMC draws. "
            "Run CmdStan with method=sample."
        )
    saves_warmup = settings.get("save_warmup", "0").lower() in ("1", "true")
    try:
        thin, draws = int(settings.get("thin", "1")), int(settings["num_samples"])
        has_warmup = saves_warmup and settings.get("algorithm") != "fixed_param"
        warmup = int(settings["num_warmup"]) if has_warmup else 0
        return math.ceil(warmup / thin), math.ceil(draws / thin)
    except (KeyError, ValueError, ZeroDivisionError):
        raise InputError(
            f"{name}: its header lacks a valid num_samples, num_warmup or thin. "
            "Pass CmdStan's file unedited, or export the draws as plain CSV."
        ) from None
