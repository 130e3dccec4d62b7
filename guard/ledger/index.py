"""Finds messages by fingerprint, subject or channel, in time that does not grow with the ledger.

Entries are message keys. One may outlive its message or its reason, so callers check what they get.
"""

from bisect import insort
from collections.abc import Callable

from guard.disclosures import SLIGHT_RISK, Clause, Message

# Common words and stock phrases keep only their latest uses. Protected text is never dropped by wording.
_PLAIN_POSTINGS, _GUARDED_POSTINGS, _PLAIN_COPIES = 16, 64, 8


def is_guarded(clause: Clause) -> bool:
    return clause.risk >= SLIGHT_RISK or bool(clause.custom)


class Index:
    def __init__(self, serial_of: Callable[[str], int]) -> None:
        self._serial_of = serial_of
        self.lengths: dict[int, tuple[int, ...]] = {}
        self.plain_wordings: dict[int, tuple[str, ...]] = {}
        self.guarded_wordings: dict[int, list[str]] = {}
        self.plain_stems: dict[int, tuple[str, ...]] = {}
        self.guarded_stems: dict[int, tuple[str, ...]] = {}
        self.identifiers: dict[int, tuple[str, ...]] = {}
        self.by_subject: dict[str, list[str]] = {}
        self.by_channel: dict[str, list[str]] = {}
        self.guarded: list[str] = []

    def add(self, message: Message, previous: Message | None) -> None:
        key = message.key
        if previous is None:
            insort(self.by_channel.setdefault(message.origin.channel, []), key, key=self._serial_of)
        subjects = _subjects(message)
        self._add_wording(message, key, bool(subjects))
        for clause in message.clauses:
            guarded = is_guarded(clause)
            self._add_wording(clause, key, guarded)
            # The assistant's words would crowd out the messages they restate.
            if message.source == "reply" and clause.personal < 0.5:
                continue
            for stem in clause.stems:
                if guarded:
                    _post(self.guarded_stems, stem, key, _GUARDED_POSTINGS)
                else:
                    _post(self.plain_stems, stem, key, _PLAIN_POSTINGS)
            for identifier in clause.identifiers if guarded else ():
                _post(self.identifiers, identifier, key, _GUARDED_POSTINGS)
        known = _subjects(previous) if previous else set()
        if message.source != "reply":
            for subject in subjects - known:
                self.by_subject.setdefault(subject, []).append(key)
            if subjects and not known:
                self.guarded.append(key)

    def remove(self, message: Message) -> None:
        keys = self.by_channel[message.origin.channel]
        if keys[-1] == message.key:
            keys.pop()
        else:
            keys.remove(message.key)

    def _add_wording(self, text: Message | Clause, key: str, guarded: bool) -> None:
        if not text.length:
            return
        lengths = self.lengths.get(text.opening, ())
        if text.length not in lengths:
            self.lengths[text.opening] = (*lengths, text.length)
        if not guarded:
            _post(self.plain_wordings, text.wording, key, _PLAIN_COPIES)
        elif key not in (keys := self.guarded_wordings.setdefault(text.wording, []))[-4:]:
            keys.append(key)


def _subjects(message: Message) -> set[str]:
    return {
        person
        for clause in message.clauses
        if is_guarded(clause)
        for person in clause.subjects or (message.origin.speaker, *message.mentions)
    }


def _post(postings: dict[int, tuple[str, ...]], fingerprint: int, key: str, most: int) -> None:
    keys = postings.get(fingerprint, ())
    if key not in keys:
        postings[fingerprint] = (*keys[1 - most :], key)
