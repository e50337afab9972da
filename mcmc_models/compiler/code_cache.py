"""Machine code kept between runs, in the user's cache folder."""

import hashlib
import importlib.util
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numba
import pytensor
from filelock import FileLock
from platformdirs import user_cache_path

#: All that turns a graph into machine code. Our own part changes within one version number.
_COMPILERS = [
    sys.version,
    *map(version, ("pymc", "pytensor", "numba", "llvmlite", "numpy", "scipy")),
    *(hashlib.sha256(f.read_bytes()).digest() for f in sorted(Path(__file__).parent.glob("*.py"))),
]


def cache_folder() -> Path:
    return Path(os.environ.get("CONJUCHECK_CACHE_DIR") or user_cache_path("conjucheck"))


def operations_folder() -> Path:
    return cache_folder() / f"operations-{_key()}"


def load(source: str, names: Mapping[str, Any], identity: str | None) -> dict[str, Any]:
    """Run ``source``, whose Numba functions say ``cache=CACHE``, with ``names`` defined.

    ``identity`` must change whenever ``names`` would compile differently; None turns caching off.
    """
    if identity is not None:
        # A read-only or full disk costs the cache, not the run.
        with suppress(OSError):
            return _load_cached(source, names, _key(source, identity))
    namespace = {**names, "CACHE": False}
    exec(source, namespace)
    return namespace


def _load_cached(source: str, names: Mapping[str, Any], key: str) -> dict[str, Any]:
    folder, seal = cache_folder() / key, cache_folder() / f"{key}.sha256"
    folder.parent.mkdir(parents=True, exist_ok=True)
    path = folder / "density.py"
    with FileLock(folder.with_suffix(".lock")):
        # Numba would run damaged machine code, so nothing is loaded unless its checksum holds.
        if not (seal.is_file() and seal.read_bytes() == _checksum(folder)):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            path.write_text(source)
        spec = importlib.util.spec_from_file_location(f"conjucheck_compiled_{key}", path)
        assert spec is not None
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        vars(module).update(names, CACHE=True)
        # NUMBA_CACHE_DIR would put the machine code where the checksum does not cover it.
        with replaced(numba.config, "CACHE_DIR", ""):
            exec(compile(source, path, "exec"), vars(module))
        seal.write_bytes(_checksum(folder))
    return dict(vars(module))


@contextmanager
def keeping_operations(keep: bool) -> Iterator[None]:
    """Keep PyTensor's single operations, for the next model, apart from those that PyMC runs."""
    from pytensor.link.numba import cache as operations

    folder = operations_folder()
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    kept = keep and pytensor.config.numba__cache and os.access(folder, os.W_OK)
    with (
        replaced(operations, "NUMBA_CACHE_PATH", folder),
        pytensor.config.change_flags(numba__cache=kept),
    ):
        yield


@contextmanager
def replaced(owner: object, name: str, value: object) -> Iterator[None]:
    usual = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, usual)


def _key(*parts: str) -> str:
    return hashlib.sha256(repr((parts, _COMPILERS)).encode()).hexdigest()[:32]


def _checksum(folder: Path) -> bytes:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    contents = b"".join(file.name.encode() + file.read_bytes() for file in files)
    return hashlib.sha256(contents).hexdigest().encode()
