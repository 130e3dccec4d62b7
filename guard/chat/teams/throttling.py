"""Waits when Teams says to."""

import asyncio

import httpx
from microsoft_teams.common.http.client import MiddlewareContext, MiddlewareNext

_RETRIES = 3
_LONGEST_WAIT = 30


class RetryWhenThrottled:
    async def send(self, context: MiddlewareContext, next: MiddlewareNext) -> httpx.Response:
        for attempt in range(_RETRIES):
            try:
                return await next()
            except httpx.HTTPStatusError as error:
                asked = error.response.headers.get("retry-after", "")
                wait = int(asked) if asked.isdecimal() else 2**attempt
                if error.response.status_code != httpx.codes.TOO_MANY_REQUESTS or wait > _LONGEST_WAIT:
                    raise
            await asyncio.sleep(wait)
        return await next()
