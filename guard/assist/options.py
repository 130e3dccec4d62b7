"""Which model assists, and what it may cost."""

from dataclasses import dataclass, field

import httpx

WAIT, DAILY_TOKENS = 10.0, 2_000_000


@dataclass(frozen=True, slots=True)
class AssistOptions:
    model: str
    # A Chat Completions base URL.
    url: str
    key: str | None = field(default=None, repr=False)
    # The most seconds that a prompt waits for its readings.
    wait: float = WAIT
    daily_tokens: int = DAILY_TOKENS
    proxy: str | None = field(default=None, repr=False)
    transport: httpx.BaseTransport | None = None
