"""The errors a user can cause."""


class InputError(ValueError):
    """Bad input. The message names the argument, the value and, where it can, the fix."""


class UndefinedError(InputError):
    """The quantity asked for does not exist, such as the evidence under an improper prior."""
