"""One client for a guard in this process or behind a URL."""

import secrets
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from copy import copy
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Self, TypeVar
from urllib.parse import quote

import httpx
from pydantic import TypeAdapter, ValidationError

from guard.core.errors import InvalidInput, Unavailable
from guard.core.results import Decision

if TYPE_CHECKING:
    from guard.facade import Guard

__all__ = ["Client", "Request", "Told"]


# Those of `guard.rights` hold more, and importing them would load the reader into every bot.
@dataclass(frozen=True, slots=True)
class Request:
    """Asks `owners` whether `text` may be repeated to `audience`, in `channel`."""

    id: str
    status: str
    owners: tuple[str, ...]
    channel: str
    audience: tuple[str, ...]
    # Whether every full member of the workspace could read it too.
    public: bool
    text: str | None = field(repr=False)


@dataclass(frozen=True, slots=True)
class Told:
    """A disclosure, as its speaker is shown it."""

    id: str
    channel: str
    at: float
    text: str | None = field(repr=False)


T = TypeVar("T")
# Any other refusal, such as a wrong key, is no fault of the input: it may succeed later.
_BAD_INPUT = (400, 404, 409, 413)
_COUNT = TypeAdapter(int)
_DECISION = TypeAdapter(Decision)
_OBJECTS = TypeAdapter(list[dict[str, Any]])
_REQUEST = TypeAdapter(Request)
_REQUESTS = TypeAdapter(list[Request])
_TOLD = TypeAdapter(list[Told])


class Client:
    """Synchronous and thread-safe. Raises `InvalidInput` or `Unavailable`, wherever the guard is."""

    def __init__(
        self, guard: "Guard | str", *, key: str | None = None, workspace: str = "default", timeout: float = 20
    ) -> None:
        self.workspace = workspace
        self._local = None if isinstance(guard, str) else guard
        self._url, self._key = "", key
        self._resources, self._lock = ExitStack(), threading.Lock()
        self._proxies: dict[str, str] = {}
        if isinstance(guard, str):
            if not guard.startswith(("http://", "https://")):
                raise InvalidInput("the guard's URL must look like http://127.0.0.1:8000")
            self._url = guard.rstrip("/").removesuffix("/v1")
            # An HTTP_PROXY meant for the internet must not be sent everyone's messages.
            self._http = self._resources.enter_context(httpx.Client(timeout=timeout, trust_env=False))
        else:
            self._key = secrets.token_urlsafe()

    def in_workspace(self, workspace: str) -> Self:
        """A client for another workspace. It shares this one's connections, and closes with it."""
        other = copy(self)
        other.workspace = workspace
        return other

    @property
    def is_remote(self) -> bool:
        return self._local is None

    @property
    def headers(self) -> dict[str, str]:
        return {"X-Guard-Workspace": self.workspace} | ({"X-Guard-Key": self._key} if self._key else {})

    def record(self, events: Sequence[Mapping[str, object]]) -> int:
        if self._local:
            return self._local.record(events, workspace=self.workspace)
        return _parsed(_COUNT, self._call("POST", "events", events=events).get("recorded"))

    def check(
        self,
        text: str,
        *,
        channel: str,
        speaker: str,
        thread: str | None = None,
        audience: Sequence[str] | None = None,
    ) -> Decision:
        """What may be posted of a reply. An empty `audience` means anyone."""
        return self._decide("check", text, channel=channel, speaker=speaker, thread=thread, audience=audience)

    def minimise(
        self,
        text: str,
        *,
        channel: str,
        speaker: str,
        thread: str | None = None,
        audience: Sequence[str] | None = None,
    ) -> Decision:
        """What a model may be shown of `text`."""
        return self._decide(
            "minimise", text, channel=channel, speaker=speaker, thread=thread, audience=audience
        )

    def filter(
        self,
        passages: Sequence[Mapping[str, str | None]],
        *,
        channel: str,
        speaker: str,
        thread: str | None = None,
        audience: Sequence[str] | None = None,
    ) -> list[Decision]:
        """`minimise` for retrieved passages. Each has `text`, and may have `channel`, `speaker`, `tool`."""
        where: dict[str, Any] = {
            "channel": channel,
            "speaker": speaker,
            "thread": thread,
            "audience": audience,
        }
        if self._local:
            from guard.server.retrieval import passages_of

            return self._local.filter(passages_of(passages), **where, workspace=self.workspace)
        answers = self._call("POST", "filter", passages=list(map(dict, passages)), **where).get("passages")
        return [_parsed(_DECISION, one | {"id": one.get("decision")}) for one in _parsed(_OBJECTS, answers)]

    def open_requests(self, decision: str) -> list[Request]:
        """Opens consent requests for what a decision held back. None is ever returned twice."""
        if self._local:
            opened = self._local.rights.open_requests(decision, workspace=self.workspace)
            return _parsed(_REQUESTS, list(map(asdict, opened)))
        return _parsed(_REQUESTS, self._call("POST", "requests", decision=decision).get("requests"))

    def requests(self, owner: str) -> list[Request]:
        if self._local:
            waiting = self._local.rights.requests(owner, workspace=self.workspace)
            return _parsed(_REQUESTS, list(map(asdict, waiting)))
        return _parsed(_REQUESTS, self._call("GET", "requests", owner=owner).get("requests"))

    def answer(self, request_id: str, person: str, allow: bool) -> Request:
        if self._local:
            answered = self._local.rights.answer(request_id, person, allow, workspace=self.workspace)
            return _parsed(_REQUEST, asdict(answered))
        route = f"requests/{quote(request_id, safe='')}/answer"
        return _parsed(_REQUEST, self._call("POST", route, person=person, allow=allow))

    def told_by(self, person: str, *, everything: bool = False) -> list[Told]:
        if self._local:
            told = self._local.rights.told_by(person, everything=everything, workspace=self.workspace)
            return _parsed(_TOLD, list(map(asdict, told)))
        wanted = {"everything": True} if everything else {}
        return _parsed(_TOLD, self._call("GET", "told", person=person, **wanted).get("disclosures"))

    def correct_own(self, person: str, disclosure: str, verdict: str) -> None:
        """Their word that something they said was `harmless`, or `personal`."""
        if self._local:
            self._local.rights.correct_own(person, disclosure, verdict, workspace=self.workspace)
        else:
            self._call("POST", "corrections", person=person, disclosure=disclosure, verdict=verdict)

    def forget(self, person: str, disclosures: Sequence[str] | None = None) -> int:
        if self._local:
            return self._local.rights.forget(person, disclosures, workspace=self.workspace)
        answer = self._call("POST", "forget", person=person, disclosures=disclosures)
        return _parsed(_COUNT, answer.get("forgotten"))

    def proxy_url(self, upstream: str) -> str:
        """Where to send model calls, with `headers`.

        A remote guard has its own upstream. A local one is served on loopback in front of this `upstream`.
        """
        if not self._local:
            return self._url
        from guard.server.app import create_app
        from guard.server.running import serve_in_thread
        from guard.server.settings import load_settings

        with self._lock:
            if upstream not in self._proxies:
                settings = load_settings(upstream=upstream, anthropic_upstream=upstream, api_key=self._key)
                serving = serve_in_thread(create_app(self._local, settings))
                self._proxies[upstream] = self._resources.enter_context(serving)
            return self._proxies[upstream]

    def close(self) -> None:
        """A local guard stays open: it is the caller's."""
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def _decide(self, route: str, text: str, **where: Any) -> Decision:
        if self._local:
            decide = self._local.check if route == "check" else self._local.minimise
            return decide(text, **where, workspace=self.workspace)
        answer = self._call("POST", route, text=text, **where)
        return _parsed(_DECISION, answer | {"id": answer.get("decision")})

    def _call(self, method: str, route: str, **fields: Any) -> dict[str, Any]:
        given: dict[str, Any] = {"params" if method == "GET" else "json": fields}
        headers = httpx.Headers(self.headers, encoding="utf-8")
        try:
            response = self._http.request(method, f"{self._url}/guard/v1/{route}", headers=headers, **given)
            body = response.json()
        except UnicodeEncodeError:
            raise InvalidInput("the text holds an unpaired surrogate, which is not valid Unicode") from None
        except (httpx.HTTPError, ValueError) as error:
            raise Unavailable(f"no answer from the guard ({type(error).__name__})") from None
        if response.is_success and isinstance(body, dict):
            return body
        refusal = body.get("error") if isinstance(body, dict) else None
        if not isinstance(refusal, dict):
            raise Unavailable(f"that URL is not a guard: it answered {response.status_code}")
        is_input = response.status_code in _BAD_INPUT and refusal.get("code") != "unknown_route"
        raise (InvalidInput if is_input else Unavailable)(
            str(refusal.get("message")), code=refusal.get("code")
        )


def _parsed(shape: TypeAdapter[T], value: object) -> T:
    try:
        return shape.validate_python(value)
    except ValidationError:
        raise Unavailable("the guard's answer was not understood") from None
