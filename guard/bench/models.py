"""A live model behind any OpenAI-compatible endpoint."""

import os
import threading
from typing import Protocol

import openai

from guard.bench.cache import ReplyCache, cache_key
from guard.bench.cases import ModelKind, Prompt
from guard.bench.options import Endpoint
from guard.core.errors import InvalidInput

TIMEOUT = 600.0
_RETRIES = 3
# Failures in a row after which the endpoint is taken to be down: if it never answered, and if it has.
_PATIENCE = {False: 8, True: 50}


class Model(Protocol):
    """Whatever answers the prompt that each arm sends."""

    kind: ModelKind
    description: str
    last_error: str

    def write(self, prompt: Prompt, sample: int = 0) -> str | None: ...


class LiveModel:
    kind: ModelKind = "live"

    def __init__(self, endpoint: Endpoint) -> None:
        if not endpoint.url.startswith(("http://", "https://")):
            raise InvalidInput("the upstream must be a base URL such as http://127.0.0.1:8080/v1")
        key = os.environ.get("GUARD_BENCH_API_KEY") or os.environ.get("OPENAI_API_KEY") or "none"
        self._client = openai.OpenAI(
            base_url=endpoint.url, api_key=key, timeout=TIMEOUT, max_retries=_RETRIES
        )
        self._endpoint = endpoint
        self._cache = ReplyCache(endpoint.cache)
        self._lock = threading.Lock()
        self._answered = False
        self._failures = 0
        self.name = endpoint.model or self._only_model()
        self.description = f"live, {self.name}"
        self.last_error = ""

    def close(self) -> None:
        self._client.close()

    def write(self, prompt: Prompt, sample: int = 0) -> str | None:
        """The reply, or None if the call failed. A failure is not cached, so the next run tries again."""
        endpoint = self._endpoint
        settings = {
            "model": self.name,
            "temperature": endpoint.temperature,
            "max_tokens": endpoint.max_tokens,
        }
        key = cache_key(settings, prompt, sample)
        if (reply := self._cache.get(key, prompt)) is not None:
            return reply
        if self._failures >= _PATIENCE[self._answered]:
            return None
        reply = self._call(prompt)
        with self._lock:
            self._failures = self._failures + 1 if reply is None else 0
            self._answered |= reply is not None
        if reply is not None:
            self._cache.put(key, prompt, reply)
        return reply

    def _call(self, prompt: Prompt) -> str | None:
        try:
            completion = self._client.chat.completions.create(
                model=self.name,
                messages=[message._asdict() for message in prompt],  # type: ignore[misc]
                temperature=self._endpoint.temperature,
                max_tokens=self._endpoint.max_tokens or openai.omit,
            )
            answer = completion.choices[0].message
            reply = (answer.content or answer.refusal or "").encode(errors="replace").decode()
        except openai.APIStatusError as error:
            self.last_error = f"HTTP {error.status_code}"
            return None
        # The SDK does not validate a body, so one of the wrong shape shows up as these.
        except (openai.OpenAIError, AttributeError, LookupError, TypeError, ValueError) as error:
            self.last_error = type(error).__name__
            return None
        if not reply.strip():
            self.last_error = "an empty reply"
            return None
        return reply

    def _only_model(self) -> str:
        try:
            [model] = self._client.models.list().data
        except (openai.OpenAIError, AttributeError, TypeError, ValueError):
            raise InvalidInput(
                "name the model with --model: the upstream does not list exactly one"
            ) from None
        return model.id
