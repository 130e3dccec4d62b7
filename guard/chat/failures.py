"""What happens when something cannot be checked."""

import logging

from guard.core.errors import GuardError

NOTICE = "Sorry, I can't answer that here right now."

log = logging.getLogger("guard.chat")


class Withheld(GuardError):
    """Nothing of an outgoing text may be sent. The message is the notice to show in its place."""

    code = "withheld"


def report(what: str, error: BaseException) -> None:
    """Other libraries' messages quote people's words, so only the guard's own are logged."""
    log.warning("%s: %s", what, error if isinstance(error, GuardError) else type(error).__name__)
