"""A fault in a user's model is bad input like any other."""

from collections.abc import Iterator
from contextlib import contextmanager

from conjugate import InputError
from mcmc_models.errors import ModelError


@contextmanager
def model_errors() -> Iterator[None]:
    """``mcmc_models`` cannot import ``InputError``, so its errors are translated here."""
    try:
        yield
    except ModelError as error:
        raise InputError(str(error)) from error
