"""Writing results without harming an input or leaving half a file."""

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from conjucheck.files.text import printable
from conjugate.errors import InputError


def check_destinations(outputs: Sequence[str], inputs: Sequence[str]) -> None:
    """Refuse, before any long work, outputs that could not or must not be written."""
    if list(outputs).count("-") > 1:
        raise InputError("Only one output can go to standard output ('-'). Name a file instead.")
    files = [output for output in outputs if output != "-"]
    for index, output in enumerate(files):
        try:
            problem = _problem(output, files[:index], inputs)
        except OSError as error:
            problem = f"cannot be written ({error.strerror})"
        if problem:
            raise InputError(f"{printable(output)}: {problem}. Choose another output path.")


def write_text(path: str, text: str) -> None:
    """Write UTF-8 to a file, which is replaced only by a complete one, or to "-"."""
    data = text.encode(errors="backslashreplace")
    if path == "-":
        with standard_output():
            sys.stdout.buffer.write(data)
        return
    try:
        if _is_stream(Path(path)):
            Path(path).write_bytes(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        raise InputError(
            f"{printable(path)}: cannot be written ({error.strerror}). Choose another output path."
        ) from None


@contextmanager
def standard_output() -> Iterator[None]:
    """Flush what is written inside, and report a full disk."""
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        # Python would complain again when it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise
        raise InputError(f"standard output cannot be written ({error.strerror}).") from None


def _problem(output: str, earlier: Sequence[str], inputs: Sequence[str]) -> str | None:
    target = Path(os.path.realpath(output))
    if target.is_dir() or output.endswith(("/", os.sep)):
        return "is a folder, not a file"
    if _is_stream(Path(output)):
        return None
    if not target.parent.is_dir():
        return f"the folder {printable(str(target.parent))} does not exist"
    if any(_is_standard_input(target) if s == "-" else _same_file(target, s) for s in inputs):
        return "is an input file, and is never overwritten"
    if any(_same_file(target, other) for other in earlier):
        return "is named for two outputs"
    if not all(os.access(path, os.W_OK) for path in (target.parent, target) if path.exists()):
        return "is write-protected"
    return None


def _same_file(target: Path, other: str) -> bool:
    path = Path(os.path.realpath(other))
    return target == path or (target.exists() and path.exists() and target.samefile(path))


def _is_standard_input(target: Path) -> bool:
    """Whether the shell redirected standard input from this file."""
    try:
        return os.path.samestat(target.stat(), os.fstat(sys.stdin.fileno()))
    except (OSError, ValueError):
        return False


def _is_stream(path: Path) -> bool:
    """Devices and pipes are written to, not replaced."""
    return path.is_char_device() or path.is_fifo()


def _replace(target: Path, data: bytes) -> None:
    # Not tempfile, whose files only their owner can read.
    temporary = target.with_name(f".conjucheck-{os.urandom(8).hex()}.tmp")
    try:
        with temporary.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
