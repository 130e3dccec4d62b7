"""What happens when something cannot be checked."""

import logging

from guard.core.errors import GuardError, InvalidInput

NOTICE = "Sorry, I can't answer that here right now."

log = logging.getLogger("guard.chat")


class Withheld(GuardError):
    """Nothing of an outgoing text may be sent. The message is the notice to show in its place."""

    code = "withheld"


def require_hooks(package: str, owner: object, *names: str) -> None:
    """For the places where an SDK has no public hook: without them the bot would run unguarded."""
    if missing := [name for name in names if not hasattr(owner, name)]:
        raise InvalidInput(f"this version of {package} cannot be guarded: it has no {missing[0]}")


def report(what: str, error: BaseException) -> None:
    """Other libraries' messages quote people's words, so only the guard's own are logged."""
    log.warning("%s: %s", what, error if isinstance(error, GuardError) else type(error).__name__)
