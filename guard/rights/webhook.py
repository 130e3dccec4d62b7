"""Posts each new consent request to the operator's URL, signed as Standard Webhooks specifies.

The ledger is the outbox, so a request outlives a restart, and replicas do not both send it.
"""

import base64
import hmac
import json
import logging
from dataclasses import asdict, dataclass, field, replace

import httpx

from guard.engine import Engine
from guard.ledger.workspace import Workspace
from guard.rights import requests
from guard.rights.values import ConsentRequest

_LOG = logging.getLogger(__name__)
_TIMEOUT = 5
# Seconds until the next attempt. The last repeats for as long as the request is open.
_WAITS = (15, 60, 300, 1800, 3600)


def signing_key(secret: str) -> bytes:
    if secret.startswith("whsec_"):
        return base64.b64decode(secret.removeprefix("whsec_"), validate=True)
    return secret.encode()


@dataclass(frozen=True, slots=True)
class Webhook:
    url: str = field(repr=False)
    secret: str = field(repr=False)

    def deliver_next(self, engine: Engine, workspace: str) -> bool:
        """Makes one attempt, and returns whether any was due."""
        now = engine.clock()
        with engine.ledger.reading(workspace) as view:
            if _due(view, now) is None:
                return False
        with engine.ledger.writing(workspace) as view:
            if (request := _due(view, now)) is None:
                return False
            wait = _WAITS[min(request.attempts, len(_WAITS) - 1)]
            requests.save(view, replace(request, attempts=request.attempts + 1, next_attempt=now + wait))
            described = requests.describe(view, request)
        if self._post(workspace, described, int(now)):
            with engine.ledger.writing(workspace) as view:
                if current := requests.load(view, request.id):
                    requests.save(view, replace(current, delivered=True))
        return True

    def _post(self, workspace: str, request: ConsentRequest, now: int) -> bool:
        # Receivers log what they are sent, so they fetch the words with their key.
        data = {name: value for name, value in asdict(request).items() if name not in ("text", "category")}
        body = json.dumps({"type": "consent.requested", "workspace": workspace, "data": data})
        signature = hmac.digest(signing_key(self.secret), f"{request.id}.{now}.{body}".encode(), "sha256")
        headers = {
            "content-type": "application/json",
            "webhook-id": request.id,
            "webhook-timestamp": str(now),
            "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
        }
        try:
            with httpx.stream(
                "POST", self.url, content=body, headers=headers, timeout=_TIMEOUT, trust_env=False
            ) as response:
                if response.is_success:
                    return True
                cause = f"status {response.status_code}"
        except httpx.HTTPError as error:
            cause = type(error).__name__
        _LOG.warning("the consent webhook failed (%s), and will be tried again", cause)
        return False


def _due(workspace: Workspace, now: float) -> requests.Request | None:
    waiting = (one for one in requests.load_all(workspace) if not one.delivered and one.next_attempt <= now)
    return next((one for one in waiting if requests.describe(workspace, one).status == "open"), None)
