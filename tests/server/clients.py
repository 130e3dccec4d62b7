"""The official SDKs behind one interface, so that one suite of cases runs against every API."""

import json
from dataclasses import dataclass, field

import anthropic
import openai

SCHEMA = {"type": "object", "properties": {"note": {"type": "string"}}}
ERRORS = (openai.APIError, anthropic.APIError)


@dataclass
class Prompt:
    user: str | list[str] = "When can we meet?"
    system: str = "Be brief."
    # Earlier turns, as (role, text).
    history: list = field(default_factory=list)
    # An earlier tool call's JSON arguments, and its result.
    tool: tuple[str, str] | None = None
    # An origin label for the history.
    label: dict | None = None
    extra: dict = field(default_factory=dict)

    def turns(self, part="text"):
        label = {"guard": self.label} if self.label else {}
        user = (
            self.user if isinstance(self.user, str) else [{"type": part, "text": text} for text in self.user]
        )
        history = [{"role": role, "content": text} | label for role, text in self.history]
        return [*history, {"role": "user", "content": user}]


@dataclass
class Seen:
    text: str
    arguments: dict | None
    # Every object and event that the SDK handed over.
    everything: str


def _dump(*objects):
    return json.dumps([item.model_dump(warnings=False) for item in objects], ensure_ascii=False)


class Chat:
    path = "/v1/chat/completions"

    def __init__(self, url):
        self.sdk = self.connect(url)

    def connect(self, url):
        return openai.OpenAI(base_url=f"{url}/v1", api_key="provider-key", max_retries=0)

    def request(self, prompt):
        messages = [{"role": "system", "content": prompt.system}, *prompt.turns()]
        if prompt.tool:
            call = {"id": "c0", "type": "function", "function": {"name": "post", "arguments": prompt.tool[0]}}
            messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
            messages.append({"role": "tool", "tool_call_id": "c0", "content": prompt.tool[1]})
        tool = {"name": "post", "description": "Posts a note.", "parameters": SCHEMA}
        return {"model": "m", "messages": messages, "tools": [{"type": "function", "function": tool}]}

    def ask(self, prompt, headers, stream):
        request = self.request(prompt) | {"extra_headers": headers, "extra_body": prompt.extra}
        if not stream:
            return self.read(self.create(**request), [])
        with self.stream(**request) as events:
            seen = list(events)
            return self.read(self.final(events), seen)

    def create(self, **request):
        return self.sdk.chat.completions.create(**request)

    def stream(self, **request):
        return self.sdk.chat.completions.stream(**request)

    def final(self, events):
        return events.get_final_completion()

    def read(self, reply, events):
        message = reply.choices[0].message
        arguments = json.loads(message.tool_calls[0].function.arguments) if message.tool_calls else None
        return Seen(message.content or "", arguments, _dump(reply, *events))


class Responses(Chat):
    path = "/v1/responses"

    def request(self, prompt):
        items = prompt.turns("input_text")
        if prompt.tool:
            items.append(
                {"type": "function_call", "call_id": "c0", "name": "post", "arguments": prompt.tool[0]}
            )
            items.append({"type": "function_call_output", "call_id": "c0", "output": prompt.tool[1]})
        tool = {
            "type": "function",
            "name": "post",
            "description": "Posts a note.",
            "parameters": SCHEMA,
        }
        return {"model": "m", "instructions": prompt.system, "input": items, "tools": [tool]}

    def create(self, **request):
        return self.sdk.responses.create(**request)

    def stream(self, **request):
        return self.sdk.responses.stream(**request)

    def final(self, events):
        return events.get_final_response()

    def read(self, reply, events):
        calls = [json.loads(item.arguments) for item in reply.output if item.type == "function_call"]
        if events:
            assert (
                "".join(e.delta for e in events if e.type == "response.output_text.delta")
                == reply.output_text
            )
        return Seen(reply.output_text, calls[0] if calls else None, _dump(reply, *events))


class Messages(Chat):
    path = "/v1/messages"

    def connect(self, url):
        return anthropic.Anthropic(base_url=url, api_key="provider-key", max_retries=0)

    def request(self, prompt):
        messages = prompt.turns()
        if prompt.tool:
            call = {"type": "tool_use", "id": "c0", "name": "post", "input": json.loads(prompt.tool[0])}
            result = {"type": "tool_result", "tool_use_id": "c0", "content": prompt.tool[1]}
            messages += [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]
        tool = {"name": "post", "description": "Posts a note.", "input_schema": SCHEMA}
        return {
            "model": "m",
            "max_tokens": 500,
            "system": prompt.system,
            "messages": messages,
            "tools": [tool],
        }

    def create(self, **request):
        return self.sdk.messages.create(**request)

    def stream(self, **request):
        return self.sdk.messages.stream(**request)

    def final(self, events):
        return events.get_final_message()

    def read(self, reply, events):
        text = "".join(block.text for block in reply.content if block.type == "text")
        calls = [block.input for block in reply.content if block.type == "tool_use"]
        return Seen(text, calls[0] if calls else None, _dump(reply, *events))


class _Azure:
    def connect(self, url):
        return openai.AzureOpenAI(
            azure_endpoint=url, api_key="provider-key", api_version="2025-04-01", max_retries=0
        )


class AzureChat(_Azure, Chat):
    path = "/openai/deployments/m/chat/completions"


class AzureResponses(_Azure, Responses):
    path = "/openai/responses"


CLIENTS = (Chat, Responses, Messages, AzureChat, AzureResponses)
