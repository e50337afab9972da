"""A file of finished tasks, which a later run with the same settings resumes from.

The first line is a JSON header. Each later line is a CRC-32, a space and ``[index, record]``.
Lines are only ever appended, so a killed run can spoil no more than its last one.
"""

import hashlib
import json
import os
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from conjugate import InputError
from validation.core.results import plain
from validation.core.seeds import resolve_seed

FORMAT = 1
_MARK = "conjucheck_checkpoint"
#: The one entry of the settings that may change between runs.
VERSIONS = "versions"

type Location = str | os.PathLike[str]


def digest(value: Any) -> str:
    """A short stand-in for settings that are too long to keep in the header."""
    return hashlib.sha256(json.dumps(plain(value)).encode()).hexdigest()[:32]


def seed_for(seed: int | None, location: Location | None) -> int:
    """A run without a seed of its own takes that of the run it resumes."""
    return resolve_seed(stored_settings(location).get("seed") if seed is None else seed)


def stored_settings(location: Location | None) -> dict[str, Any]:
    """Empty where there is no checkpoint yet."""
    return {} if location is None else _stored_settings(Path(location)) or {}


def stored_records(location: Location | None) -> dict[int, Any]:
    """The records by index. A damaged line is left out, so that its task runs again."""
    if location is None or not stored_settings(location):
        return {}
    path = Path(location)
    with _explained(path), path.open("rb") as file:
        lines = (line.rstrip().partition(b" ") for line in file)
        return dict(json.loads(body) for seal, _, body in lines if body and seal == _seal(body))


def version_notes(location: Location | None, versions: Mapping[str, str]) -> tuple[str, ...]:
    stored = stored_settings(location).get(VERSIONS, {})
    changed = [f"{k} {stored[k]} to {v}" for k, v in versions.items() if stored.get(k, v) != v]
    if not changed:
        return ()
    return (
        f"Versions changed since the checkpoint was begun ({', '.join(changed)}). Its finished "
        "work is kept, so a fresh run with this seed may give other digits.",
    )


class Checkpoint:
    def __init__(self, location: Location, settings: Mapping[str, Any]) -> None:
        self._path, wanted = Path(location), plain(settings)
        stored = _stored_settings(self._path)
        if stored is None:
            self._append(json.dumps({_MARK: FORMAT, "settings": wanted}).encode())
            return
        names = [name for name in wanted | stored if name != VERSIONS]
        if changed := [name for name in names if stored.get(name) != wanted.get(name)]:
            raise InputError(
                f"checkpoint {self._path} is from a run with other settings: {', '.join(changed)}. "
                "Restore them, or name another file"
            )

    def add(self, index: int, record: Any) -> None:
        body = json.dumps([index, record], separators=(",", ":")).encode()
        # The line break comes first, so that it also ends a line that was cut short.
        self._append(b"\n" + _seal(body) + b" " + body)

    def _append(self, text: bytes) -> None:
        with _explained(self._path), self._path.open("ab") as file:
            file.write(text)


def _seal(body: bytes) -> bytes:
    return b"%08x" % zlib.crc32(body)


def _stored_settings(path: Path) -> dict[str, Any] | None:
    with _explained(path):
        if not path.exists() or (path.is_file() and path.stat().st_size == 0):
            return None
        if not path.is_file():
            raise InputError(f"checkpoint {path} is not a regular file. Name another")
        with path.open("rb") as file:
            first = file.readline(2**20)
    try:
        header = json.loads(first)
        version, settings = header[_MARK], dict(header["settings"])
    except (ValueError, KeyError, TypeError):
        raise InputError(
            f"{path} is not a checkpoint, and is left as it is. Name another"
        ) from None
    if version != FORMAT:
        raise InputError(
            f"checkpoint {path} has format {version!r:.20}, but this version reads format "
            f"{FORMAT}. Name another file"
        )
    return settings


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"checkpoint {path} cannot be used ({error.strerror})") from None
