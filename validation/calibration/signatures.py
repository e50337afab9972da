"""What a user's function asks for."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from conjugate import InputError

type Simulator = Callable[..., Mapping[str, Any]]


def argument_names(function: object, role: str, offered: Iterable[str] = ()) -> list[str]:
    """The arguments without a default, and all those ``offered`` if it takes ``**kwargs``."""
    try:
        arguments = inspect.signature(function).parameters.values()  # type: ignore[arg-type]
    except (TypeError, ValueError):
        raise InputError(f"{role} must be a Python function, not {function!r:.60}") from None
    named = [a for a in arguments if a.kind in (a.POSITIONAL_OR_KEYWORD, a.KEYWORD_ONLY)]
    wanted = [argument.name for argument in named if argument.default is argument.empty]
    if any(argument.kind is argument.VAR_KEYWORD for argument in arguments):
        declared = {argument.name for argument in named}
        wanted += [name for name in offered if name not in declared]
    return wanted


def require_rng(simulator: Simulator) -> None:
    names = argument_names(simulator, "simulator")
    if "rng" not in inspect.signature(simulator).parameters:
        raise InputError(f"the simulator must take rng; it takes {', '.join(names) or 'nothing'}")
