"""One call to a model: its prompt minimised, its reply checked, and both accounted for."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from guard.assist import rewording
from guard.assist.wanted import wanted_in
from guard.core.coverage import FEW
from guard.core.errors import failing_closed
from guard.core.events import require_text
from guard.core.messages import Source
from guard.core.people import ASSISTANT
from guard.core.results import Action, AuditRecord, Decision, Finding
from guard.engine import Engine
from guard.reader.parallel import for_each
from guard.reader.reading import Reading, skim
from guard.recording import derived, proxied
from guard.recording.builder import Draft
from guard.recording.labelled import as_message
from guard.recording.recorder import origin_in, proxied_key
from guard.rights.corrections.sifter import Sifter
from guard.text.mending import Cut
from guard.text.redaction import redacted
from guard.text.sentences import next_cut, sentences
from guard.text.words import plain_words, words
from guard.tools.results import ToolResults
from guard.tracing import precedence, prompt
from guard.tracing.candidates import Shown
from guard.tracing.labelled import by_label
from guard.tracing.reply import ReplyCheck, action_of
from guard.tracing.screen import Screen, Voice
from guard.tracing.verdicts import Verdicts

_MOST_AUDITED = 200


@dataclass(frozen=True, slots=True)
class Passage:
    """A piece of a prompt. `channel` and `speaker` state its origin, for memory the bot reworded."""

    text: str
    role: Literal["user", "assistant", "system", "tool"] = "system"
    channel: str | None = None
    speaker: str | None = None
    # The tool that returned it, and whether that was before the speaker's present question.
    tool: str | None = None
    is_earlier_result: bool = False


class Turn:
    """Made by `Guard.turn`. Use it from one thread at a time."""

    def __init__(
        self,
        engine: Engine,
        workspace: str,
        channel: str,
        speaker: str,
        thread: str | None,
        audience: Sequence[str] | None,
    ) -> None:
        self.id = uuid.uuid4().hex
        self._engine, self._workspace, self._channel, self._speaker = engine, workspace, channel, speaker
        self._thread, self._only = thread, None if audience is None else frozenset(audience)
        self._checks: list[ReplyCheck] = []
        self._shown = Shown()
        # Until a prompt has been minimised, or if the model has other sources, it may know anything.
        self._has_minimised = self._has_unseen_context = False
        self._met_block = False
        self._sifter = Sifter(engine, workspace, self._passes)
        # None when nobody asked, and then the prompt's texts are what the reply is made from.
        self._asker = None if speaker == ASSISTANT else speaker
        self._made_from: list[str] = []
        with self._screening() as screen:
            self._names = screen.verdicts.workspace.names
            self._first_epoch = screen.verdicts.channel.epoch
            for reader in self._only or ():
                screen.verdicts.workspace.person(reader)

    @property
    def notice(self) -> str:
        """What to post in place of a blocked reply."""
        return self._verdicts.own_policies[0].notice

    @property
    def blocked(self) -> bool:
        """Whether a `block` rule has fired, after which nothing more of the reply may be released."""
        return self._met_block and not self._is_shadow

    def hear(self, text: str) -> None:
        """Records the last user message, less whatever in it was recorded before."""
        require_text(text, "the message", None)
        if self._asker is None:
            return
        with failing_closed():
            with self._engine.ledger.reading(self._workspace) as workspace:
                fresh, source = proxied.newly_heard(text, workspace, self._channel, self._speaker)
            self._record(fresh, source)

    def has_unseen_context(self) -> None:
        """Notes that the model sees more than was minimised, through hosted tools or the provider's state."""
        self._has_unseen_context = True

    def minimise(self, passages: Sequence[Passage]) -> list[Decision]:
        """Removes from each passage what this audience may not have."""
        traces = self._assisted(passages, self._traced(passages))
        with failing_closed():
            unread = {text for traced in traces for text in traced.unread}
            readings = for_each(partial(skim, self._engine.reader), unread)
            labelled_texts = (one.text for one in passages if one.channel is not None)
            readings |= for_each(self._engine.reader.read, labelled_texts)
            results = ToolResults(self._engine, self._workspace, self._channel, self._asker, passages)
        with self._screening() as screen:
            self._shown.labelled += results.support(screen.verdicts, self._only)
            own = [
                rewording.with_kept(*one, readings, screen) if self._engine.assist else readings
                for one in zip(passages, traces, strict=True)
            ]
            labelled = [self._by_label(*one, screen.verdicts) for one in zip(passages, own, strict=True)]
            decisions = []
            for passage, traced, read, findings in zip(passages, traces, own, labelled, strict=True):
                writer = passage.speaker or (self._asker if passage.role == "user" else None)
                # In a system prompt, "you" is the assistant.
                voice = Voice(writer, None if passage.role == "system" else self._asker)
                findings += prompt.withheld(traced, read, screen, voice)
                findings = results.weigh(passage, findings, screen.verdicts)
                findings = self._sift(passage.text, sorted(set(findings), key=lambda f: f.start))
                decisions.append(self._minimised(passage, traced, findings))
            operators = (
                (text, readings[text])
                for passage, traced in zip(passages, traces, strict=True)
                if passage.role == "system" and passage.channel is None
                for text in traced.unread
            )
            instructions = precedence.new_instructions(operators, screen.verdicts)
        self._has_minimised = True
        self._made_from += [] if self._asker else [decision.text for decision in decisions]
        found = [one for decision in decisions for one in decision.findings]
        with failing_closed():
            if instructions:
                with self._engine.ledger.writing(self._workspace, durable=False) as workspace:
                    precedence.remember(instructions, workspace)
            self._audit("prompt", "redact" if found else "allow", found)
        return decisions

    def check(self, text: str) -> Decision:
        """Checks one piece of the reply. When it is wholly withheld, the text is empty."""
        require_text(text, "the text", None)
        state = self._new_check()
        released = self._release(state, [text[start:end] for start, end in sentences(text)], last=True)
        if self._is_shadow or not state.findings:
            return Decision("allow", text, self.id, tuple(state.findings), self._is_shadow)
        released = "" if state.action == "block" else released.strip("\n").rstrip()
        return Decision(state.action, released, self.id, tuple(state.findings))

    def stream(self) -> "ReplyStream":
        return ReplyStream(self, self._new_check())

    def finish(self, released: str = "") -> Action:
        """Audits the reply, and records what was released as said by the assistant."""
        findings = [one for check in self._checks for one in check.findings]
        useful = any(check.useful for check in self._checks)
        action = action_of(findings, useful)
        with failing_closed():
            self._audit("reply", action, findings)
            if released != self.notice:
                self._record(released, "reply")
        return "allow" if self._is_shadow else action

    def remember_state(self, state_id: str) -> None:
        """Notes that the provider now holds this turn's prompt under that id."""
        note = proxied.state_note(
            state_id, self._channel, self._first_epoch, self._only, self._engine.clock()
        )
        with failing_closed(), self._engine.ledger.writing(self._workspace) as workspace:
            workspace.put(note)

    def may_resume(self, state_id: str) -> bool:
        """Whether that state was made for an audience that covers this one."""
        with self._screening() as screen:
            verdicts = screen.verdicts
            return proxied.state_covers(state_id, verdicts.workspace, verdicts.audience, self._speaker)

    @property
    def _is_shadow(self) -> bool:
        return all(policy.shadow for policy in self._verdicts.own_policies)

    @contextmanager
    def _screening(self, *, whole_ledger: bool = True) -> Iterator[Screen]:
        """A screen for the audience, policies and ledger as they are at this moment."""
        engine = self._engine
        with failing_closed(), engine.ledger.reading(self._workspace) as workspace:
            self._rules = rules = engine.rules
            self._verdicts = Verdicts(
                workspace,
                rules.policies,
                rules.categories,
                self._channel,
                self._speaker,
                self._only,
                engine.clock(),
            )
            yield Screen(self._verdicts, engine.reader, self._shown, whole_ledger=whole_ledger)

    def _sift(self, text: str, findings: Sequence[Finding]) -> list[Finding]:
        """The operator's words, corrections and allow-lists have their say here, before anything is cut."""
        findings = precedence.without_instructions(text, findings, self._verdicts.workspace)
        return self._sifter.sift(text, findings, self._verdicts)

    def _passes(self, text: str) -> bool:
        only = None if self._only is None else sorted(self._only)
        again = Turn(self._engine, self._workspace, self._channel, self._speaker, self._thread, only)
        return not again.check(text).findings

    def _new_check(self) -> ReplyCheck:
        self._checks.append(ReplyCheck(self._names))
        return self._checks[-1]

    def _release(self, state: ReplyCheck, pieces: Sequence[str], *, last: bool = False) -> str:
        released = self._checked(state, pieces) if pieces else ""
        heading = state.end() if last else ""
        return released if self._is_shadow or self.blocked else released + heading

    def _checked(self, state: ReplyCheck, pieces: Sequence[str]) -> str:
        with failing_closed():
            readings = for_each(partial(skim, self._engine.reader), pieces)
        released = []
        # In shadow mode the model was shown everything.
        knows_prompt = self._has_minimised and not (self._has_unseen_context or self._is_shadow)
        with self._screening(whole_ledger=not knows_prompt) as screen:
            latest = screen.verdicts.workspace.latest(self._channel, 6)
            ask = next((one for one in latest if one.origin.speaker == self._asker), None)
            for piece in pieces:
                known = len(state.findings)
                is_posted = not self._has_minimised and precedence.was_just_released(piece, screen.verdicts)
                sift = (lambda *_: []) if is_posted else self._sift
                checked = state.sentence(piece, readings[piece], screen, ask, sift)
                self._met_block |= any(one.effect == "block" for one in state.findings[known:])
                stopped = bool(state.findings) and self.blocked
                released.append(piece if self._is_shadow else "" if stopped else checked)
                if knows_prompt and not stopped and (checked or len(state.findings) == known):
                    precedence.mark_released(checked if state.findings[known:] else piece, screen.verdicts)
        return "".join(released)

    def _traced(self, passages: Sequence[Passage]) -> list[prompt.Traced]:
        with failing_closed(), self._engine.ledger.reading(self._workspace) as workspace:
            return [
                prompt.trace(require_text(one.text, "a prompt's text", None), workspace) for one in passages
            ]

    def _assisted(self, passages: Sequence[Passage], traces: list[prompt.Traced]) -> list[prompt.Traced]:
        """The traces, once the assisting model has read what they hold or the wait is over."""
        if (assist := self._engine.assist) is None:
            return traces
        deadline, asked = assist.deadline(), set[str]()
        # A reading cuts a message's clauses anew, so part of a message may then be text with no origin.
        for _ in range(2):
            with self._screening() as screen:
                wanted = [one for one in wanted_in(passages, traces, screen.verdicts) if one.key not in asked]
            asked.update(one.key for one in wanted)
            with failing_closed():
                if not assist.read(self._workspace, wanted, deadline):
                    break
            traces = self._traced(passages)
        return traces

    def _minimised(self, passage: Passage, traced: prompt.Traced, findings: Sequence[Finding]) -> Decision:
        text = passage.text
        if self._is_shadow or not findings:
            return Decision("allow", text, self.id, tuple(findings), self._is_shadow)
        cuts = [Cut(f.start, f.end, f.phrase) for f in findings]
        if self._engine.assist:
            text, cuts = rewording.reworded(passage, traced, cuts, self._verdicts)
        left = redacted(text, cuts, self._names).rstrip(" ")
        action: Action = "redact" if words(left) else "block"
        return Decision(action, left if action == "redact" else "", self.id, tuple(findings))

    def _by_label(self, passage: Passage, readings: dict[str, Reading], verdicts: Verdicts) -> list[Finding]:
        if passage.channel is None:
            return []
        builder, reading = self._engine.builder(verdicts.workspace), readings[passage.text]
        message = as_message(passage.text, reading, passage.channel, passage.speaker, builder, verdicts.now)
        self._shown.labelled.append(message)
        return by_label(message, verdicts)

    def _record(self, text: str, source: Source) -> None:
        for piece in proxied.pieces(text, self._engine.limits.text_characters):
            self._record_piece(piece, source)

    def _record_piece(self, text: str, source: Source) -> None:
        if not plain_words(text):
            return
        reader, speaker = self._engine.reader, ASSISTANT if source == "reply" else self._speaker
        reading = _by_sentence(text, self._engine) if source == "reply" else reader.read_message(text)
        with self._engine.ledger.writing(self._workspace, durable=source != "reply") as workspace:
            key = proxied_key(workspace, self._channel, speaker, text)
            if key not in workspace.messages:
                channel = workspace.channel(self._channel)
                origin = origin_in(channel, speaker, self._engine.clock(), self._thread, self._only)
                addressee = self._asker if source == "reply" else None
                written = self._engine.builder(workspace).write(
                    Draft(key, key, origin, source, text, reading, addressee)
                )
                if self._made_from:
                    workspace.put(derived.with_origins(written, self._made_from, workspace))

    def _audit(self, stage: Literal["prompt", "reply"], action: Action, findings: Sequence[Finding]) -> None:
        audience, channel = self._verdicts.audience, self._verdicts.channel
        is_large = self._only is None and len(audience.people) > FEW
        unlisted = (
            ({self._speaker} & self._verdicts.coverage.ids) - channel.members if is_large else audience.people
        )
        record = AuditRecord(
            id=self.id,
            at=self._verdicts.now,
            stage=stage,
            channel=self._channel,
            speaker=self._speaker,
            audience=tuple(sorted(unlisted)),
            reach="anyone" if audience.anyone else "workspace" if audience.workspace else "listed",
            action=action,
            policies=tuple(policy.name for policy in self._verdicts.policies),
            policy_revision=self._rules.policies.revision,
            findings=tuple(findings[:_MOST_AUDITED]),
            shadow=self._is_shadow,
            roster=channel.epoch if is_large else None,
        )
        self._sifter.keep_words(record.findings, self._verdicts)
        self._engine.audit(self._workspace, record, channel.stints)


class ReplyStream:
    """Takes a reply in any pieces, and gives back whole sentences once they are checked."""

    def __init__(self, turn: Turn, state: ReplyCheck) -> None:
        self._turn, self._state, self._pending = turn, state, ""

    @property
    def action(self) -> Action:
        return "allow" if self._turn._is_shadow else self._state.action

    def feed(self, delta: str) -> str:
        text, start, whole = self._pending + require_text(delta, "the text", None), 0, []
        while (end := next_cut(text, start)) is not None:
            whole.append(text[start:end])
            start = end
        self._pending = text[start:]
        return self._turn._release(self._state, whole)

    def flush(self) -> str:
        text, self._pending = self._pending, ""
        return self._turn._release(
            self._state, [text[start:end] for start, end in sentences(text)], last=True
        )


def _by_sentence(text: str, engine: Engine) -> Reading:
    """Reads a reply as it was checked, so that the reader's cache already holds it."""
    return tuple(
        replace(part, start=part.start + start, end=part.end + start)
        for start, end in sentences(text)
        for part in skim(engine.reader, text[start:end])
    )
