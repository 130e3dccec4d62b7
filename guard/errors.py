"""The errors the guard raises. Their messages never hold anyone's words."""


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
