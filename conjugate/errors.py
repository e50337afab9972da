"""The errors a user can cause."""


class InputError(ValueError):
    """Bad input. The message names the argument, the value and, where it can, the fix.

    Examples
    --------
    >>> from conjugate import BetaBinomial
    >>> try:
    ...     BetaBinomial(0, 1)
    ... except InputError as error:
    ...     print(error)
    a is 0, but must be greater than 0
    """


class UndefinedError(InputError):
    """The quantity asked for does not exist, such as the evidence under an improper prior.

    Examples
    --------
    >>> from conjugate import NormalInverseGamma
    >>> try:
    ...     NormalInverseGamma.reference().sample()
    ... except UndefinedError as error:
    ...     print(error)
    NormalInverseGamma.reference() is an improper prior, so it has no draws
    """


class RowError(InputError):
    """One entry of an array is bad. The parts stay apart so a file reader can cite its own line."""

    def __init__(self, argument: str, index: tuple[int, ...], problem: str) -> None:
        super().__init__(argument, index, problem)
        self.argument, self.index, self.problem = argument, index, problem

    def __str__(self) -> str:
        position = ",".join(map(str, self.index))
        return f"{self.argument}[{position}] {self.problem} (rows count from 0)"
