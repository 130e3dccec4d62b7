"""Waits when Teams says to."""

import asyncio

import httpx
from microsoft_teams.common.http.client import MiddlewareContext, MiddlewareNext

_RETRIES = 3
# Besides 429, Teams' documentation asks for a retry on these.
_PASSING = (412, 429, 502, 504)


class RetryWhenThrottled:
    def __init__(self, longest_wait: float = 30) -> None:
        self._longest_wait = longest_wait

    async def send(self, context: MiddlewareContext, next: MiddlewareNext) -> httpx.Response:
        waited = 0
        for attempt in range(_RETRIES):
            try:
                return await next()
            except httpx.HTTPStatusError as error:
                asked = error.response.headers.get("retry-after", "")
                wait = int(asked) if asked.isdecimal() else 2**attempt
                if error.response.status_code not in _PASSING or waited + wait > self._longest_wait:
                    raise
            await asyncio.sleep(wait)
            waited += wait
        return await next()
