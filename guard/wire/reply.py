"""One reply on its way to the audience, and its tool calls on their way to theirs."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from guard import Decision, InvalidInput, Passage, Turn
from guard.text.keys import key_words
from guard.wire.deliveries import Delivery
from guard.wire.documents import Object, as_objects, is_plain, parse_text, without
from guard.wire.editor import Editor, encode
from guard.wire.failures import Failure
from guard.wire.later import OMIT, Later, settle
from guard.wire.prompt import Prompt
from guard.wire.records import strings_in
from guard.wire.schemas import ANY_BLANK, NULL, fitted, holds_something, lost_members, vocabulary_of
from guard.wire.sealed import seals_in, state_id

_BINARY = re.compile(r"data:[\w/+.-]*;base64,|[\w+/=-]{2048}", re.ASCII)
_ERROR_KEYS = ("code", "error", "message", "param", "type")


@dataclass(slots=True)
class Reply:
    turn: Turn
    prompt: Prompt
    # The request as it went upstream.
    request: Object
    naming: Callable[[Collection[str]], Collection[str]]
    # Who would read a call to that tool with those arguments.
    delivery_of: Callable[[str, Any], Delivery]
    # The answer's text, as released. Reasoning, tool calls and the notice are not part of it.
    released: list[str] = field(default_factory=list)
    # The tool of each released call that the provider may hold, by the call's id.
    held_calls: dict[str, str] = field(default_factory=dict)
    # The id of the response that it holds, and the kind of each call in that which was withheld.
    held_response: str = ""
    held_not_run: dict[str, str] = field(default_factory=dict)
    withheld_calls: list[Object] = field(default_factory=list)
    # The turns of other audiences, from which something in a call was kept. They are audited too.
    turns_that_withheld: list[Turn] = field(default_factory=list)
    # Each text in which something was found, with its decision.
    objections: list[tuple[str, Decision]] = field(default_factory=list)
    # Whether the notice stood in for the answer.
    gave_notice: bool = False
    is_intact: bool = True

    @property
    def editor(self) -> Editor:
        return self._editor_for(self.turn)

    @property
    def is_structured(self) -> bool:
        return self.prompt.output is not None

    def text(self, text: str) -> str:
        checked: str = settle(self.editor.text(text))
        return checked

    def answer(self, text: str) -> str:
        """Structured output comes back fitting its schema, or empty."""
        schema = self.prompt.output
        if schema is None:
            return self.text(text)
        try:
            value = parse_text(text)
        except InvalidInput:
            return text if self.text(text) == text else ""
        edited = settle(self.editor.data(value, vocabulary_of(schema)))
        if edited == value:
            return text
        fitting = fitted(value, edited, schema, ANY_BLANK)
        return "" if fitting is None else encode(fitting)

    def parts(self, texts: Sequence[str]) -> list[str]:
        """Neighbouring parts of the answer. If they change as a whole, the first holds it all."""
        if not self.is_structured:
            return list(settle(self.editor.run(texts)))
        left = self.answer(whole := "".join(texts))
        return list(texts) if left == whole else [left, *[""] * (len(texts) - 1)]

    def call(self, name: str, arguments: Any) -> Any:
        """The decoded arguments as their readers may have them, or `OMIT` if the call must not run."""
        if name not in self.prompt.tools and not settle(self.editor.allows(key_words(name))):
            return self.withhold("")
        schema, delivery = self.prompt.tools.get(name, {}), self.delivery_of(name, arguments)
        vocabulary = vocabulary_of(schema)
        address = {key: arguments[key] for key in delivery.address}
        if address and settle(self.editor.data(address, vocabulary)) != address:
            return self.withhold(name, list(address))
        edited = arguments
        for turn in delivery.turns:
            if turn is self.turn:
                left = settle(self.editor.data(edited, vocabulary))
            else:
                # A recipient learns nothing from their own address. But the model chose among the
                # schema's values knowing things that these readers may not.
                part = without(edited, *address) if address else edited
                names = vocabulary_of(schema, choices=False)
                left = settle(self._editor_for(turn).data(part, names, delivery.author))
            edited = left | address if address else left
        if edited == arguments:
            return arguments
        is_hollow = any(turn.blocked for turn in delivery.turns) or not holds_something(
            without(edited, *address) if address else edited
        )
        fitting = None if is_hollow else fitted(arguments, edited, schema, NULL)
        if fitting is None:
            return self.withhold(name, lost_members(arguments, edited), delivery.turns)
        return fitting

    def encoded_call(self, name: str, arguments: str) -> Any:
        """The same for arguments in JSON. If that is broken, they cannot be edited in part."""
        try:
            value = parse_text(arguments)
        except InvalidInput:
            left = self.call(name, arguments)
            return left if left is OMIT or left == arguments else self.withhold(name)
        left = self.call(name, value)
        return arguments if left == value else left if left is OMIT else encode(left)

    def withhold(self, tool: str, arguments: Sequence[str] = (), turns: Sequence[Turn] = ()) -> Any:
        """Notes that a call will not run. Only the operator's own names are given out."""
        names = vocabulary_of(self.prompt.tools.get(tool))
        self.withheld_calls.append({
            "tool": tool if tool in self.prompt.tools else None,
            "arguments": [name for name in arguments if name in names],
            "reason": "private_arguments",
            "decision": next((one for one in turns if one in self.turns_that_withheld), self.turn).id,
        })  # fmt: skip
        self.is_intact = False
        return OMIT

    def whole(self, item: Any) -> Any:
        """The item or `OMIT`. What is sealed in it may be sent back from here on, by this audience."""
        kept = settle(self.editor.whole(item))
        if kept is not OMIT:
            self.remember(*seals_in(item))
        return kept

    def remember(self, *references: object) -> None:
        for reference in {one for one in references if one and isinstance(one, str)}:
            self.turn.remember_state(state_id(reference))

    def sources(self, cited: object) -> list[Object]:
        """The citations of an unchanged text, each whole or not at all."""
        return list(settle([self.editor.whole(item) for item in as_objects(cited, "citations")]))

    def fields(self, fields: Object, settings: Collection[str] = ()) -> Object:
        """Fields that hold no part of the answer. Named `settings` pass if they hold no prose."""
        kept = {
            key: value if key in settings and is_plain(value) else self._field(key, value)
            for key, value in fields.items()
            if key != "guard"
        }
        return {key: value for key, value in kept.items() if value is not OMIT}

    def explain(self, failure: Failure) -> None:
        """Lets a failure carry the upstream's own message, as far as the audience may have it."""
        if failure.reported is not None:
            checked = settle(self.editor.data(failure.reported, _ERROR_KEYS))
            if not self.turn.blocked:
                failure.pass_on(checked)

    def notice(self, after_text: bool = False) -> str:
        self.gave_notice, self.is_intact = True, False
        return ("\n\n" if after_text else "") + self.turn.notice + self._not_run()

    def remark(self, after_text: bool) -> str:
        """Goes beside what is left of an answer, so that neither the bot nor the model reports success."""
        if not self.withheld_calls or (self.is_structured and after_text):
            return ""
        return ("\n\n" if after_text else "") + self.turn.notice + self._not_run()

    def report(self) -> Object:
        """The same for the bot's code, as a field of the reply."""
        return {"guard": {"withheld_calls": self.withheld_calls}} if self.withheld_calls else {}

    def _not_run(self) -> str:
        if not self.withheld_calls or self.turn.blocked:
            return ""
        names = dict.fromkeys(call["tool"] or "a tool" for call in self.withheld_calls)
        return f" (Not run: {', '.join(names)}.)"

    def _field(self, key: str, value: Any) -> Any:
        # Signed reasoning is refused if it comes back edited.
        if key == "reasoning_details" or any(seals_in({key: value})):
            return OMIT if self.whole({key: value}) is OMIT else value
        if any(_BINARY.match(text) for text in strings_in(value)):
            captions = [text for text in strings_in({key: value}) if not _BINARY.match(text)]
            may_pass = self.prompt.uninspectable == "pass" and settle(self.editor.passes(captions))
            return value if may_pass else OMIT
        if not self.is_intact and has_tokens(value):
            return OMIT
        return settle(self.editor.field(key, value))

    def _editor_for(self, turn: Turn) -> Editor:
        def judge(passage: Passage) -> Later:
            return Later(lambda: self._checked(passage.text, turn))

        return Editor(judge=judge, naming=self.naming, origin=Passage("", "assistant"))

    def _checked(self, text: str, turn: Turn) -> str:
        decision = turn.check(text)
        self.is_intact &= decision.text == text
        if decision.findings:
            self.objections.append((text, decision))
            if turn is not self.turn and turn not in self.turns_that_withheld:
                self.turns_that_withheld.append(turn)
        return decision.text


def has_tokens(value: object) -> bool:
    """Whether it holds a list of integers, which may be the ids of tokens that spell out the reply."""
    if isinstance(value, dict):
        return any(map(has_tokens, value.values()))
    return isinstance(value, list) and any(type(item) is int or has_tokens(item) for item in value)
