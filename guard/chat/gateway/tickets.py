"""Addresses that the gateway hands the bot in place of Slack's. Being sealed, they outlive a restart."""

import base64
import hmac
import json
import time

from guard.chat.payloads import Json
from guard.core.errors import GuardError
from guard.ledger.keys import Seal

# Slack's own last half an hour at most.
_SECONDS = 3600


class Tickets:
    def __init__(self, own_url: str, secret: str) -> None:
        self._own_url = own_url.rstrip("/")
        self._seal = Seal(hmac.digest(secret.encode(), b"gateway tickets", "sha256"))

    def url(self, route: str, **contents: object) -> str:
        sealed = self._seal.close(json.dumps([time.time() + _SECONDS, contents]).encode(), route)
        return f"{self._own_url}/{route}/{base64.urlsafe_b64encode(sealed).decode().rstrip('=')}"

    def open(self, route: str, ticket: str) -> Json | None:
        """None unless this gateway issued it for that route, and recently."""
        try:
            expires, contents = json.loads(self._seal.open(base64.urlsafe_b64decode(ticket + "=="), route))
        except (GuardError, ValueError):
            return None
        return dict(contents) if expires > time.time() else None
