"""Read a prior or a summary from the command line. The text is parsed, never evaluated."""

import ast
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from conjugate import FAMILIES, Family, InputError
from conjugate.checks import call

_CONSTRUCTORS = ("reference", "g_prior", "from_interval", "from_history")
_METHODS = ("robust",)
_EXAMPLE = "NormalKnownVariance(mean=1.9, sd=0.95, data_sd=0.13)"


def parse_prior(text: str, supplied: Mapping[str, Any] | None = None) -> Family:
    """A constructor call. ``supplied`` fills in arguments it lacks, such as a g-prior's ``X``."""
    prior = _value(_tree(text, f'--prior should look like "{_EXAMPLE}"'), supplied or {})
    if not isinstance(prior, Family):
        raise InputError(f'--prior should look like "{_EXAMPLE}", not {text!r}')
    return prior


def parse_keywords(option: str, text: str) -> dict[str, Any]:
    """``n=9, mean=1.804`` as a dictionary."""
    usage = f'{option} should look like "name=1, other=2.5"'
    tree = _tree(f"f({text})", usage, text)
    if not isinstance(tree, ast.Call) or tree.args or not isinstance(tree.func, ast.Name):
        raise InputError(f"{usage}, not {text!r}")
    return _keywords(tree, {})


def _tree(source: str, usage: str, text: str | None = None) -> ast.expr:
    try:
        return ast.parse(source.strip().replace("−", "-"), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(f"{usage}, not {text or source!r:.200}") from None


def _keywords(node: ast.Call, supplied: Mapping[str, Any]) -> dict[str, Any]:
    values = {keyword.arg or "**": _value(keyword.value, supplied) for keyword in node.keywords}
    if len(values) < len(node.keywords):
        raise InputError(f"an argument is given twice in {ast.unparse(node)}")
    return values


def _value(node: ast.expr, supplied: Mapping[str, Any]) -> Any:
    if isinstance(node, ast.List | ast.Tuple):
        return [_value(item, supplied) for item in node.elts]
    if isinstance(node, ast.Call):
        function = _function(node.func, supplied)
        args, keywords = (
            tuple(_value(arg, supplied) for arg in node.args),
            _keywords(node, supplied),
        )
        unfilled = list(inspect.signature(function).parameters)[len(args) :]
        return call(function, args, {k: v for k, v in supplied.items() if k in unfilled} | keywords)
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        raise InputError(f"{ast.unparse(node)} is not a plain number or list") from None


def _function(node: ast.expr, supplied: Mapping[str, Any]) -> Callable[..., Any]:
    found = None
    match node:
        case ast.Name(name):
            found = _family(name)
        case ast.Attribute(ast.Name(name), method) if method in _CONSTRUCTORS:
            found = getattr(_family(name), method, None)
        case ast.Attribute(ast.Call() as prior, method) if method in _METHODS:
            found = getattr(_value(prior, supplied), method, None)
    if found is None:
        raise InputError(f"{ast.unparse(node)} is not a way to state a prior")
    return found


def _family(name: str) -> type[Family]:
    if name not in FAMILIES:
        raise InputError(f"there is no family {name}; choose from {', '.join(FAMILIES)}")
    return FAMILIES[name]
