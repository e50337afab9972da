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
from filelock import FileLock
from platformdirs import user_cache_path

_COMPILERS = ("conjucheck", "pytensor", "numba", "llvmlite", "numpy", "scipy")


def cache_folder() -> Path:
    return Path(os.environ.get("CONJUCHECK_CACHE_DIR") or user_cache_path("conjucheck"))


def load(source: str, names: Mapping[str, Any], identity: str | None) -> dict[str, Any]:
    """Run ``source``, whose Numba functions say ``cache=CACHE``, with ``names`` defined.

    ``identity`` must change whenever ``names`` would compile differently; None turns caching off.
    """
    if identity is not None:
        fingerprint = repr((source, identity, sys.version, [version(name) for name in _COMPILERS]))
        key = hashlib.sha256(fingerprint.encode()).hexdigest()[:32]
        # A read-only or full disk costs the cache, not the run.
        with suppress(OSError):
            return _load_cached(source, names, key)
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
        with _numba_caching_beside_source():
            exec(compile(source, path, "exec"), vars(module))
        seal.write_bytes(_checksum(folder))
    return dict(vars(module))


@contextmanager
def _numba_caching_beside_source() -> Iterator[None]:
    """NUMBA_CACHE_DIR would put the machine code where the checksum does not cover it."""
    chosen = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = ""
    try:
        yield
    finally:
        numba.config.CACHE_DIR = chosen


def _checksum(folder: Path) -> bytes:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    contents = b"".join(file.name.encode() + file.read_bytes() for file in files)
    return hashlib.sha256(contents).hexdigest().encode()
