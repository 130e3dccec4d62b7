"""What of a tool's result may reach a prompt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from guard.core.beliefs import CLAIM
from guard.core.channels import Channel
from guard.core.messages import Clause, Message, Origin
from guard.core.people import ASSISTANT, MEMBER, Person
from guard.core.results import Finding
from guard.engine import Engine
from guard.ledger.workspace import Workspace
from guard.policy.decision import decide_unattributed
from guard.policy.schema import THRESHOLDS
from guard.policy.tools import ANYONE, ASKER, Tool
from guard.reader.parallel import for_each
from guard.recording.labelled import as_message
from guard.recording.recorder import origin_in
from guard.text.words import words
from guard.tools.channels import channel_of, is_tools, with_readers
from guard.tools.fields import by_field
from guard.tracing.verbatim import is_distinctive, quotes
from guard.tracing.verdicts import Verdicts, finding


class Piece(Protocol):
    """A `Passage`."""

    @property
    def text(self) -> str: ...
    @property
    def channel(self) -> str | None: ...
    @property
    def tool(self) -> str | None: ...
    @property
    def is_earlier_result(self) -> bool: ...


@dataclass(frozen=True, slots=True)
class _Result:
    message: Message
    declarations: tuple[Tool, ...]
    # Those whom it was fetched for.
    askers: frozenset[str]
    # Where it quotes what people said. Those words keep their own origin.
    quoted: tuple[tuple[int, int], ...]

    def quotes(self, span: Clause | Finding) -> bool:
        return any(start < span.end and span.start < end for start, end in self.quoted)

    def admits(self, person: Person) -> bool:
        asker = person.id if person.id in self.askers else None
        return all(tool.admits(person, asker) for tool in self.declarations)

    def is_open_to(self, verdicts: Verdicts) -> bool:
        audience = verdicts.audience
        return (
            bool(self.declarations)
            and all(tool.admits_strangers(audience) for tool in self.declarations)
            and all(map(self.admits, audience.people.values()))
        )

    @property
    def is_for_anyone(self) -> bool:
        return all(ANYONE in tool.results_for for tool in self.declarations)


class ToolResults:
    """The tool results among one prompt's passages. Making it records those of declared tools."""

    def __init__(
        self, engine: Engine, workspace: str, channel: str, asker: str | None, passages: Sequence[Piece]
    ) -> None:
        self._engine, self._channel, self._asker = engine, channel, asker
        self._results: dict[Piece, _Result] = {}
        fetched = [one for one in passages if one.tool is not None]
        if not fetched:
            return
        readings = for_each(engine.reader.read, {one.text for one in fetched})
        with engine.ledger.reading(workspace) as view:
            builder, now = engine.builder(view), engine.clock()
            for piece in fetched:
                read = as_message(piece.text, readings[piece.text], channel, None, builder, now)
                self._results[piece] = self._result(piece, read, view)
            is_new = any(view.get(where) != record for where, record in self._records(view).items())
        if is_new:
            with engine.ledger.writing(workspace) as view:
                for record in self._records(view).values():
                    view.put(record)

    def support(self, verdicts: Verdicts, only: frozenset[str] | None) -> list[Message]:
        """The results that this audience may have, as if it had heard them. A reply may rest on them."""
        origin = origin_in(verdicts.channel, ASSISTANT, verdicts.now, None, only)
        return [
            replace(result.message, key=f"{result.message.key}-heard", origin=origin)
            for result in self._results.values()
            if result.is_open_to(verdicts)
        ]

    def weigh(self, piece: Piece, traced: list[Finding], verdicts: Verdicts) -> list[Finding]:
        """What is withheld of a passage, given what tracing alone would withhold."""
        result = self._results.get(piece)
        if result is None:
            return traced
        if result.is_open_to(verdicts):
            return traced if piece.channel else [one for one in traced if result.quotes(one)]
        if result.declarations:
            return traced + _restricted(result, str(piece.tool), verdicts)
        return traced if piece.channel else traced + self._unattributed(result, verdicts)

    def _result(self, piece: Piece, read: Message, view: Workspace) -> _Result:
        tool = str(piece.tool)
        declarations = self._engine.rules.policies.tool(tool).results
        key = view.fingerprints.name("result", tool, piece.text)
        known = view.messages.get(key)
        askers = known.origin.readers or frozenset() if known else frozenset()
        # A history can be replayed for someone else, whose question did not fetch it.
        if self._asker is not None and not (known and piece.is_earlier_result):
            askers |= {self._asker}
        quoted = _quoted(piece.text, view)
        clauses = (
            replace(clause, subjects=tuple(one for one in clause.subjects if one != ASSISTANT))
            for clause in read.clauses
        )
        message = by_field(replace(read, key=key, id=key, source="told", clauses=tuple(clauses)))
        result = _Result(message, declarations, askers, quoted)
        # What is quoted is neither protected nor freed by having passed through a tool.
        own = tuple(clause for clause in message.clauses if not result.quotes(clause))
        if len(own) < len(message.clauses):
            message = replace(message, clauses=own, length=0, text=_blanked(piece.text, quoted))
        origin = Origin(channel_of(tool), ASSISTANT, 0, read.origin.setting, read.origin.at)
        return replace(result, message=replace(message, origin=origin))

    def _records(self, view: Workspace) -> dict[tuple[str, str], Channel | Message]:
        """Each declared tool's channel, whose members may have its results, and what is personal in those."""
        records: dict[tuple[str, str], Channel | Message] = {}
        channels: dict[str, Channel] = {}
        for result in self._results.values():
            message, where = result.message, result.message.origin.channel
            if result.is_for_anyone:
                continue
            if where not in channels:
                records["channel", where] = channels[where] = _channel_for(result, view)
            channel, known = channels[where], view.messages.get(message.key)
            is_askers = any(ASKER in tool.results_for for tool in result.declarations)
            askers = {one for one in result.askers if one in view.people and result.admits(view.people[one])}
            readers = channel.members | askers if is_askers else None
            if known is not None:
                if known.text is not None and is_askers:
                    known = replace(known, origin=replace(known.origin, readers=readers))
                    records["message", message.key] = known
            elif self._is_worth_keeping(message, channel):
                origin = origin_in(channel, ASSISTANT, message.origin.at, None, readers)
                serial = view.last_serial + len(records) + 1
                records["message", message.key] = replace(message, origin=origin, serial=serial)
        return records

    def _is_worth_keeping(self, message: Message, channel: Channel) -> bool:
        policies = self._engine.rules.policies
        return bool(message.clauses) and (
            any(clause.risk >= THRESHOLDS["high"] or clause.custom for clause in message.clauses)
            or policies.withholds_practical(channel.id, channel.name, channel.setting)
        )

    def _unattributed(self, result: _Result, verdicts: Verdicts) -> list[Finding]:
        default = decide_unattributed(verdicts.policies)
        is_private = self._asker is not None and verdicts.audience.is_within((self._asker,))
        findings = []
        for clause in result.message.clauses:
            is_alone = len(clause.subjects) == 1 and verdicts.audience.is_within(clause.subjects)
            if clause.personal < CLAIM or is_alone:
                continue
            if not is_private:
                verdict = (
                    replace(default, effect="redact", rule="undeclared-tool") if default.allows else default
                )
            elif default.effect == "block" or (clause.subjects and not default.allows):
                verdict = default
            else:
                continue
            findings.append(finding(clause.start, clause.end, verdict, clause, None))
        return findings


def _channel_for(result: _Result, view: Workspace) -> Channel:
    declarations = result.declarations
    is_open = all(not {MEMBER, ANYONE}.isdisjoint(tool.results_for) for tool in declarations)
    members = (one.id for one in view.people.values() if all(tool.admits(one, None) for tool in declarations))
    return with_readers(view, result.message.origin.channel, "public" if is_open else "private", members)


def _restricted(result: _Result, tool: str, verdicts: Verdicts) -> list[Finding]:
    view = verdicts.workspace
    origin = origin_in(view.channel(channel_of(tool)), ASSISTANT, verdicts.now, None, frozenset())
    message = replace(result.message, origin=origin)
    judged = ((clause, verdicts.fresh_verdict(message, clause)) for clause in message.clauses)
    source = message if message.key in view.messages else None
    return [
        finding(one.start, one.end, verdict, one, source) for one, verdict in judged if not verdict.allows
    ]


def _blanked(text: str, spans: Sequence[tuple[int, int]]) -> str:
    """A copy of someone's words would outlive their erasure."""
    letters = list(text)
    for start, end in spans:
        letters[start:end] = " " * (end - start)
    return "".join(letters)


def _quoted(text: str, view: Workspace) -> tuple[tuple[int, int], ...]:
    return tuple(
        (quote.words[0].start, quote.words[-1].end)
        for quote in quotes(text, words(text), view)
        if any(
            message.source != "reply"
            and not is_tools(message.origin.channel)
            and (is_distinctive(quote.words) or len(quote.words) == message.length > 1)
            for message, _ in quote.origins
        )
    )
