"""Reads from Slack's Web API without ever waiting out a rate limit, since every event waits behind a read."""

import time
from collections.abc import Iterator
from typing import Any, cast

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError

from guard.chat.payloads import Json
from guard.core.errors import Unavailable

# Slack's largest. It may send fewer.
PAGE = 1000
_LONGEST_WAIT = 1
_USUAL_WAIT = 30
_RATE_LIMITED = 429


class Lookups:
    def __init__(self, web: WebClient) -> None:
        self.web = web
        # By method: the calls that were refused, and when each may be made again.
        self._refused: dict[str, dict[str, float]] = {}

    def get(self, method: str, **arguments: Any) -> Json:
        """Raises `Unavailable` at once while Slack has asked for a pause."""
        subject = str(arguments.get("channel") or arguments.get("user") or "")
        if not self._is_paused(method, subject):
            for is_last in (False, True):
                try:
                    return cast(Json, self.web.api_call(method, params=arguments).data)
                except SlackApiError as error:
                    if error.response.status_code != _RATE_LIMITED:
                        raise
                    wait = _retry_after(error)
                if is_last or wait > _LONGEST_WAIT:
                    self._refused.setdefault(method, {})[subject] = time.monotonic() + wait
                    break
                time.sleep(wait)
        raise Unavailable(f"Slack is limiting the rate of {method}", code="rate_limited")

    def pages(self, method: str, **arguments: Any) -> Iterator[Json]:
        cursor, seen = None, set()
        while True:
            page = self.get(method, **arguments, limit=PAGE, cursor=cursor)
            yield page
            if not (cursor := next_cursor(page)):
                return
            if cursor in seen:
                raise ValueError("the pages go round in a circle")
            seen.add(cursor)

    def _is_paused(self, method: str, subject: str) -> bool:
        """One refusal may be about its channel alone. A second shows that the method is spent."""
        now = time.monotonic()
        refused = {one: until for one, until in list(self._refused.get(method, {}).items()) if until > now}
        self._refused[method] = refused
        return subject in refused or len(refused) > 1


def next_cursor(page: Json) -> str | None:
    return (page.get("response_metadata") or {}).get("next_cursor") or None


def _retry_after(error: SlackApiError) -> int:
    given = (str(value) for name, value in error.response.headers.items() if name.lower() == "retry-after")
    return next((int(value) for value in given if value.isdecimal()), _USUAL_WAIT)
