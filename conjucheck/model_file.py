"""Load a PyMC or Bambi model, and the functions that go with it, from a user's Python file."""

import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from conjugate import InputError
from mcmc_models.intake import is_model


class ModelFile:
    def __init__(self, name: str) -> None:
        """Runs the file as an import would, so code under a ``__main__`` guard stays idle."""
        self._name, path = name, Path(name)
        try:
            source = path.read_bytes()
        except OSError as error:
            raise InputError(f"{name} cannot be read ({error.strerror})") from None
        module = sys.modules["conjucheck_model_file"] = ModuleType("conjucheck_model_file")
        module.__file__, self._names = name, vars(module)
        # A cluster's workers do not have the file.
        cloudpickle.register_pickle_by_value(module)
        sys.path.append(str(path.resolve().parent))
        self._run(lambda: exec(compile(source, name, "exec"), self._names))

    def _run(self, code: Any) -> Any:
        try:
            return code()
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == self._name]
            place = f", line {lines[-1]}" if lines else ""
            raise InputError(f"{self._name}{place}: {type(error).__name__}: {error}") from None

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def __getitem__(self, name: str) -> Any:
        if name not in self._names:
            raise InputError(f"{self._name} does not define {name}")
        return self._names[name]

    def model(self, name: str | None, option: str = "--model NAME") -> Any:
        """The model of this name, or that this function returns; by default the only one."""
        if name is None:
            found = {id(v): k for k, v in self._names.items() if is_model(v)}
            if len(found) != 1:
                raise InputError(
                    f"{self._name} defines {' and '.join(found.values()) or 'no PyMC model'}; "
                    f"name one, or a function that returns one, with {option}"
                )
            (name,) = found.values()
        model = self[name]
        if callable(model) and not is_model(model):
            model = self._run(model)
        if not is_model(model):
            raise InputError(f"{name} in {self._name} is not a PyMC model, but {model!r:.60}")
        return model
