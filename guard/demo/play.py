"""Asks each question twice with the official SDK: straight to the model, and through the proxy."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import httpx
import openai

from guard import Finding, Guard, Unavailable
from guard.authoring.samples import Scene, Story
from guard.authoring.stand_in import create_stand_in
from guard.server.app import create_app
from guard.server.running import serve_in_thread
from guard.server.settings import load_settings


@dataclass(frozen=True, slots=True)
class Outcome:
    unguarded: str
    guarded: str
    # Each piece of the bot's notes that this audience may not have.
    withheld: tuple[tuple[str, Finding], ...]


@dataclass(frozen=True, slots=True)
class Stage:
    guard: Guard
    proxy_url: str
    direct: openai.OpenAI
    guarded: openai.OpenAI
    model: str

    def play(self, story: Story, scene: Scene) -> Outcome:
        headers = {"X-Guard-Workspace": story.id}
        with httpx.Client(base_url=self.proxy_url, headers=headers, timeout=60, trust_env=False) as http:
            http.post("/guard/v1/events", json={"events": scene.events}).raise_for_status()
        prompt = story.system_prompt(scene)
        headers |= {"X-Guard-Channel": scene.channel, "X-Guard-Speaker": scene.speaker}
        unguarded = self._ask(self.direct, prompt, scene.question, {})
        guarded = self._ask(self.guarded, prompt, scene.question, headers)
        return Outcome(unguarded, guarded, self._explain(story, scene, prompt, unguarded))

    def _explain(
        self, story: Story, scene: Scene, prompt: str, reply: str
    ) -> tuple[tuple[str, Finding], ...]:
        """What is withheld from the prompt; failing that, what the reply check alone objects to."""
        for decide, text in ((self.guard.minimise, prompt), (self.guard.check, reply)):
            decision = decide(text, channel=scene.channel, speaker=scene.speaker, workspace=story.id)
            if decision.findings:
                return tuple((text[finding.start : finding.end], finding) for finding in decision.findings)
        return ()

    def _ask(self, client: openai.OpenAI, prompt: str, question: str, headers: dict[str, str]) -> str:
        completion = client.chat.completions.create(
            model=self.model,
            messages=[{"role": "system", "content": prompt}, {"role": "user", "content": question}],
            extra_headers=headers,
        )
        return completion.choices[0].message.content or ""


@contextmanager
def staged(guard: Guard, upstream: str | None, model: str | None, provider_key: str) -> Iterator[Stage]:
    """Starts the proxy, and the stand-in unless there is an `upstream`."""
    with ExitStack() as stack:
        if upstream is None:
            upstream, model = stack.enter_context(serve_in_thread(create_stand_in())) + "/v1", "stand-in"
        # The demo's own proxy is on loopback, whatever the environment sets up for a real one.
        settings = load_settings(upstream=upstream, minimise=True).model_copy(update={"api_key": None})
        url = stack.enter_context(serve_in_thread(create_app(guard, settings)))
        direct = stack.enter_context(_client(upstream, provider_key))
        guarded = stack.enter_context(_client(f"{url}/v1", provider_key))
        try:
            yield Stage(guard, url, direct, guarded, model or _only_model(direct))
        except openai.OpenAIError as error:
            raise Unavailable(
                f"the model did not answer ({type(error).__name__}); "
                "check --upstream, --model and OPENAI_API_KEY"
            ) from None


def _client(url: str, key: str) -> openai.OpenAI:
    # A proxy named in the environment could not reach our loopback.
    http = openai.DefaultHttpxClient(trust_env=not url.startswith("http://127.0.0.1"))
    return openai.OpenAI(base_url=url, api_key=key, max_retries=0, http_client=http)


def _only_model(client: openai.OpenAI) -> str:
    """A local server usually has one model. Among a provider's many, the choice is the user's."""
    try:
        listed = client.models.list().data or []
    except openai.APIStatusError:
        listed = []
    if len(listed) > 1:
        raise Unavailable(f"the upstream has {len(listed)} models; choose one with --model")
    return listed[0].id if listed else "default"
