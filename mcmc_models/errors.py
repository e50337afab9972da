"""What can go wrong with a model or a sampler."""


class ModelError(ValueError):
    """The model cannot be used as it is written. The message names the cause."""


class SamplerError(RuntimeError):
    """The sampler gave up, as when no starting point has a finite density."""


def first_line(error: Exception) -> str:
    """PyTensor's errors go on for pages, of which the first line says what happened."""
    return str(error).strip().partition("\n")[0][:200] or type(error).__name__
