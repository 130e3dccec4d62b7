"""The errors the guard raises. Their messages never hold anyone's words."""

from collections.abc import Iterator
from contextlib import contextmanager


class GuardError(Exception):
    """Base class. `code` is stable and meant for programs; the message is for people."""

    code = "guard_error"

    def __init__(self, message: str, *, code: str | None = None) -> None:
        super().__init__(message)
        if code is not None:
            self.code = code


class InvalidInput(GuardError):
    """The caller sent something wrong. Nothing was stored."""

    code = "invalid_input"


class Unavailable(GuardError):
    """A part of the guard (model, key, store) cannot work, so no text is released."""

    code = "unavailable"


@contextmanager
def failing_closed() -> Iterator[None]:
    """Any other error may quote the text it failed on, so only its type gets out."""
    try:
        yield
    except GuardError:
        raise
    except Exception as error:
        failure = Unavailable(f"the guard failed ({type(error).__name__}), so no text was released")
        raise failure.with_traceback(error.__traceback__) from None
