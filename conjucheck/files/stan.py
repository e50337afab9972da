"""One chain from a Stan CSV file, as CmdStan and rstan write it."""

import math
import re

import numpy as np

from conjucheck.files.chains import Readers
from conjucheck.files.delimited import read_text
from conjucheck.files.draw_table import column_readers
from conjucheck.files.source import UserFile
from conjucheck.files.text import quoted


def is_stan(data: bytes) -> bool:
    return re.search(rb"(?m)^\s*# *stan_version_major *=", data[:4096]) is not None


def read_stan(source: UserFile, data: bytes) -> Readers:
    """Read UTF-8 text, and hold its length against what its settings promise."""
    pairs = re.findall(rb"(?m)^[ \t]*#[ \t]*(\w+) *= *(\w+)", data)
    settings = {key.decode(): value.decode() for key, value in reversed(pairs)}
    warmup, draws = _promised_rows(source, settings)
    # Comments become blank lines, which keeps the line numbers.
    data = re.sub(rb"(?m)^[ \t]*#.*", b"", data)
    if data.rpartition(b"\n")[2].strip():
        cause = "the file is truncated in this line. Let the sampler finish."
        raise source.error(cause, data.count(b"\n") + 1)
    table = read_text(source, data, ["lp__"])
    if (found := len(table.rows)) != warmup + draws:
        cause = "is truncated" if found < warmup + draws else "is not one chain"
        raise source.error(
            f"{cause}: it has {found} draws where its header promises {draws} and {warmup} of "
            "warm-up. Pass each chain's file, unedited, from a finished run."
        )
    return column_readers(table, np.arange(warmup, found)[None])


def _promised_rows(source: UserFile, settings: dict[str, str]) -> tuple[int, int]:
    """The numbers of saved warm-up draws and of draws after warm-up."""
    if (method := settings.get("method", "sample")) != "sample":
        raise source.error(f"holds the output of method {quoted(method)}. Run method=sample.")
    is_rstan = "num_samples" not in settings
    saves_warmup = settings.get("save_warmup", str(is_rstan)).lower() in ("1", "true")
    try:
        thin = int(settings.get("thin", "1"))
        warmup = int(settings["warmup"] if is_rstan else settings.get("num_warmup", "0"))
        draws = int(settings["iter"]) - warmup if is_rstan else int(settings["num_samples"])
        if not saves_warmup or settings.get("algorithm") == "fixed_param":
            warmup = 0
        return math.ceil(warmup / thin), math.ceil(draws / thin)
    except (KeyError, ValueError, ZeroDivisionError):
        fix = "Pass the file of an MCMC run unedited, or export the draws as plain CSV."
        raise source.error(f"its header does not count the draws and warm-up. {fix}") from None
