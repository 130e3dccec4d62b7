"""What the one walk of a request gathers, and the editor that makes that walk."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from guard import InvalidInput, Passage
from guard.wire.documents import Object, as_object, as_objects, as_string
from guard.wire.editor import Editor
from guard.wire.later import OMIT, Later, then
from guard.wire.sealed import seals_in, state_id

Role = Literal["user", "assistant", "system", "tool"]
Uninspectable = Literal["drop", "reject", "pass"]
# Stands for the name of a tool whose call is not to be found.
UNKNOWN_TOOL = ""


@dataclass(slots=True)
class Prompt:
    uninspectable: Uninspectable = "drop"
    hosted_tools: Collection[str] = ()
    # The tool behind a call that the provider holds, by the call's id.
    earlier_call: Callable[[str], str | None] = lambda _: None
    # The calls that were withheld from a response which the provider holds: the kind of each, by its id.
    not_run: Callable[[str], dict[str, str]] = lambda _: {}
    # Whether this audience may use some state that the provider holds. It is asked only after the walk.
    may_resume: Callable[[str], bool] = lambda _: False

    # Each passage, with what is left of it once it has been minimised.
    passages: dict[Passage, str | None] = field(default_factory=dict)
    # The schema of each tool's arguments, by its name; and the tool of each call, by the call's id.
    tools: dict[str, Object] = field(default_factory=dict)
    calls: dict[str, str] = field(default_factory=dict)
    # The schema that the answer must fit. It is empty when any JSON will do.
    output: Object | None = None
    # Whether the model will see something that was not minimised here.
    has_unseen_context: bool = False
    # State that the request cannot do without, and where it is named.
    needed_state: dict[str, str] = field(default_factory=dict)

    def editor(self, naming: Callable[[Collection[str]], Collection[str]]) -> "PromptEditor":
        return PromptEditor(judge=self._gather, naming=naming, origin=Passage(""), prompt=self)

    def require_known_state(self) -> None:
        for reference, where in self.needed_state.items():
            if not self.resumes(reference):
                raise _unknown_state(where)

    def resumes(self, reference: str) -> bool:
        allowed = self.may_resume(state_id(reference))
        self.has_unseen_context |= allowed
        return allowed

    def require_state(self, reference: object, where: str) -> None:
        if not isinstance(reference, str):
            raise _unknown_state(where)
        self.needed_state[reference] = where

    def require_hosted(self, kind: str) -> None:
        if not any(allowed == "*" or kind.startswith(allowed) for allowed in self.hosted_tools):
            raise InvalidInput(
                "the request asks for a hosted tool, which acts at the provider before a reply can be "
                "checked; remove it, or name its type in GUARD_HOSTED_TOOLS",
                code="hosted_tool",
            )
        self.has_unseen_context = True

    def keeps_uninspectable(self) -> bool:
        if self.uninspectable == "reject":
            raise InvalidInput(
                "the request holds an image, audio, a file or another part that cannot be inspected; "
                "remove it, or set GUARD_UNINSPECTABLE to drop or pass",
                code="uninspectable_content",
            )
        self.has_unseen_context |= self.uninspectable == "pass"
        return self.uninspectable == "pass"

    def offer(self, tools: Sequence[Object]) -> None:
        """Notes the definitions of tools. They are the operator's words, and go upstream as they are."""
        for tool in tools:
            named = as_object(tool.get("function") or tool.get("custom") or tool, "a tool")
            schema = named.get("parameters") or named.get("input_schema")
            if tool.get("type") == "namespace":
                self.offer(as_objects(tool.get("tools"), "a namespace's tools"))
            elif name := as_string(named.get("name"), "a tool's name"):
                self.tools[name] = schema if isinstance(schema, dict) else {}

    def expect(self, form: object) -> None:
        """Notes the format that the answer was asked for in."""
        if isinstance(form, dict) and form.get("type") in ("json_schema", "json_object"):
            schema = as_object(form.get("json_schema") or form, "json_schema").get("schema")
            self.output = schema if isinstance(schema, dict) else {}

    def note_call(self, call_id: object, name: object) -> None:
        self.calls[as_string(call_id, "a call's id")] = as_string(name, "a tool's name")

    def tool_of(self, call_id: object) -> str:
        call = as_string(call_id, "a call's id")
        return self.calls.get(call) or self.earlier_call(call) or UNKNOWN_TOOL

    def _gather(self, passage: Passage) -> Later:
        self.passages[passage] = None
        return Later(lambda: self.passages[passage] or "")


@dataclass(frozen=True, slots=True, kw_only=True)
class PromptEditor(Editor):
    prompt: Prompt
    # Whether the walk has yet to reach what the speaker has just said.
    is_history: bool = False

    def speaking_as(self, role: Role, label: object = None) -> Self:
        """An editor for one message, or one part of it, with its `guard` origin label if it has one."""
        if label is None:
            return self if role == self.origin.role else self._from(role=role)
        if not (
            isinstance(label, dict)
            and "channel" in label
            and label.keys() <= {"channel", "speaker"}
            and all(isinstance(value, str) and value for value in label.values())
        ):
            raise InvalidInput('a guard label must look like {"channel": "ID", "speaker": "ID"}')
        return self._from(role=role, channel=label["channel"], speaker=label.get("speaker"))

    def returned_by(self, tool: str) -> Self:
        return self._from(role="tool", tool=tool, is_earlier_result=self.is_history)

    def sealed(self, item: Any, *references: str) -> Later:
        """Kept whole if this guard released its seals, and `references`, to an audience covering this one."""
        seals = [*seals_in(item), *references]
        return then(self.whole(item), lambda left: left if all(map(self.prompt.resumes, seals)) else OMIT)

    def field(self, key: str, value: Any) -> Later:
        if not any(seals_in({key: value})):
            return Editor.field(self, key, value)
        return then(self.sealed({key: value}), lambda left: left if left is OMIT else value)

    def _from(self, **origin: Any) -> Self:
        return replace(self, origin=replace(self.origin, **origin))


def _unknown_state(where: str) -> InvalidInput:
    return InvalidInput(
        f"{where} names state held by the provider that this guard did not produce for an "
        "audience covering this one; send the history in the request instead",
        code="unknown_state",
    )
