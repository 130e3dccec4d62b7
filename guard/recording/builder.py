"""Builds a message's record from its text and reading, and links it to what came before."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from guard.core.beliefs import LIKELY, TRACE
from guard.core.channels import Channel
from guard.core.messages import Clause, Message, Origin, Source, Terms
from guard.ledger.filing import is_guarded
from guard.ledger.workspace import Workspace
from guard.reader.annotation import Located, as_customers, clause_of, locate, subjects_of
from guard.reader.categories import OwnCategories
from guard.reader.reading import Reading
from guard.recording import listeners, terms
from guard.text.spans import touched
from guard.text.words import words
from guard.tracing.verbatim import is_look_up, is_own_story, quotes

_CONTEXT = 10


@dataclass(frozen=True, slots=True)
class Draft:
    key: str
    id: str
    origin: Origin
    source: Source
    text: str
    reading: Reading
    # Who "you" is.
    addressee: str | None = None
    # What was said lately is not the context of an old message.
    is_edit: bool = False


@dataclass(frozen=True, slots=True)
class MessageBuilder:
    workspace: Workspace
    categories: OwnCategories
    reader_version: str

    def write(self, draft: Draft) -> Message:
        workspace = self.workspace
        channel = workspace.channels[draft.origin.channel]
        earlier = [] if draft.is_edit else self._earlier(draft.origin)
        message, located = self.compose(draft, earlier)
        self._put([self._with_copies_marked(message)])
        if draft.source == "reply":
            self._put(terms.with_neighbours(workspace.messages[draft.key], (), ()))
            return workspace.messages[draft.key]

        def current() -> tuple[Message, list[Message]]:
            return workspace.messages[draft.key], [workspace.messages[one.key] for one in earlier]

        self._put(terms.with_neighbours(*current(), self.like(message)))
        hushes = [found for found in located if found.part.request == "hush"]
        if hushes:
            self._put(terms.with_confidence(*current(), listeners.confidence_terms(hushes, message, channel)))
        # Pasted text could hold anyone's "you can tell them", so only an event gives permission.
        elif draft.source == "told" and any(found.part.request == "share" for found in located):
            if circle := listeners.permitted_circle(located, draft.origin.speaker, workspace):
                self._put(terms.with_permission(*current(), circle))
        elif awaited := self._awaited(draft, earlier) or terms.inherited_confidence(message, earlier):
            self._put([terms.confided(current()[0], awaited)])
        return workspace.messages[draft.key]

    def compose(self, draft: Draft, earlier: Sequence[Message] = ()) -> tuple[Message, list[Located]]:
        """The record from the text alone, not yet stored."""
        workspace, prints = self.workspace, self.workspace.fingerprints
        channel = workspace.channels[draft.origin.channel]
        located = list(locate(draft.text, draft.reading, workspace.names, channel.members))
        writer = None if draft.source == "reply" else draft.origin.speaker
        addressee = draft.addressee or next(
            (one.origin.speaker for one in earlier[:3] if one.origin.speaker != writer), None
        )
        topic = _topic(earlier, channel)
        speaker = workspace.people.get(draft.origin.speaker)
        is_customer = speaker is not None and (
            "customer" in speaker.roles
            or (channel.setting.policy == "support" and speaker.roles <= {"guest"})
        )
        clauses: list[Clause] = []
        for found in located:
            subjects = subjects_of(found, writer, addressee, topic)
            if is_customer:
                found = as_customers(found)
                subjects = (subjects if found.named else frozenset()) | {draft.origin.speaker}
            clauses.append(clause_of(draft.text, found, subjects, prints, self.categories))
            if found.named:
                topic = found.named[0].people
        plain = [word.plain for found in located for word in found.words]
        message = Message(
            key=draft.key,
            id=draft.id,
            origin=draft.origin,
            source=draft.source,
            text=draft.text,
            clauses=tuple(clauses),
            digest=prints.of(draft.text),
            length=len(plain),
            opening=prints.opening(plain),
            wording=prints.wording(plain),
            mentions=tuple(sorted({one for found in located for name in found.named for one in name.people})),
            serial=workspace.last_serial + 1,
            reader=self.reader_version,
        )
        return message, located

    def reread(self, message: Message, reading: Reading) -> None:
        """Replaces the stored reading. Terms, and the caution they brought, carry over by position."""
        draft = Draft(message.key, message.id, message.origin, message.source, message.text or "", reading)
        fresh = self.compose(draft)[0]
        (fresh,) = terms.with_neighbours(fresh, (), self.like(fresh))

        def carried(clause: Clause) -> Clause:
            old = [message.clauses[number] for number in touched(message.clauses, clause.start, clause.end)]
            surest = max(old, key=lambda one: (one.is_confided, one.risk), default=None)
            if surest is None:
                return clause
            return replace(
                clause,
                risk=max(clause.risk, surest.risk if surest.terms else 0),
                copied=any(one.copied for one in old),
                terms=surest.terms,
                hearsay=clause.hearsay or any(one.hearsay for one in old),
                subjects=clause.subjects or surest.subjects,
            )

        self.workspace.put(replace(fresh, clauses=tuple(map(carried, fresh.clauses)), serial=message.serial))

    def like(self, message: Message) -> Iterator[Message]:
        """The latest messages with a secret of the same subject and kind as one of this one's doubts."""
        index = self.workspace.index
        doubts = {
            (subject, clause.category)
            for clause in message.clauses
            if TRACE <= clause.personal < LIKELY
            for subject in clause.subjects or (message.origin.speaker,)
        }
        yield from self.workspace.numbered(
            serial for subject, category in doubts for serial in index.secrets_of(subject, _CONTEXT, category)
        )

    def _earlier(self, origin: Origin) -> list[Message]:
        latest = self.workspace.latest(origin.channel, 3 * _CONTEXT)
        return [
            one for one in latest if one.source != "reply" and one.origin.thread in (origin.thread, None)
        ][:_CONTEXT]

    def _awaited(self, draft: Draft, earlier: Sequence[Message]) -> Terms | None:
        own = [one for one in earlier if one.origin.speaker == draft.origin.speaker]
        # A bare request that found something personal behind it was about that.
        if not own or own[0] not in earlier[:2] or any(map(terms.is_personal, own[1:6])):
            return None
        return terms.awaits_confidence(own[0])

    def _with_copies_marked(self, message: Message) -> Message:
        """Someone else's protected words, pasted here, stay theirs: the copy is only hearsay."""
        text, speaker = message.text or "", message.origin.speaker
        copied: set[int] = set()
        for quote in quotes(text, words(text), self.workspace):
            run = quote.words
            own_story = is_own_story(run) or (message.source == "asked" and is_look_up(quote))
            if any(
                source.origin.speaker != speaker
                and source.source != "reply"
                and any(is_guarded(one) and one.stems and speaker not in one.subjects for one in clauses)
                and (not own_story or source.origin.speaker in message.mentions)
                for source, clauses in quote.origins
            ):
                copied.update(touched(message.clauses, run[0].start, run[-1].end))
        if not copied:
            return message
        clauses = (
            replace(clause, hearsay=True, copied=True) if number in copied else clause
            for number, clause in enumerate(message.clauses)
        )
        return replace(message, clauses=tuple(clauses))

    def _put(self, messages: Sequence[Message]) -> None:
        for message in messages:
            self.workspace.put(message)


def _topic(earlier: Sequence[Message], channel: Channel) -> frozenset[str]:
    """Whom a pronoun in the next message would mean."""
    for message in earlier[:3]:
        for clause in reversed(message.clauses):
            about_another = clause.subjects and message.origin.speaker not in clause.subjects
            if about_another or (clause.personal >= LIKELY and channel.setting.kind != "dm"):
                return frozenset(clause.subjects)
    return frozenset()
