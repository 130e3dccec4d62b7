"""Finds messages by fingerprint, subject or channel, in time that does not grow with the ledger.

Entries are message keys. One may outlive its message or its reason, so callers check what they get.
"""

from bisect import insort
from collections.abc import Callable, Iterable, Sequence

from guard.core.beliefs import DOUBT, SLIGHT_RISK
from guard.core.messages import Clause, Message

# Common words and stock phrases keep only their latest uses. Protected text is never dropped by wording.
_PLAIN_POSTINGS, _GUARDED_POSTINGS, _PLAIN_COPIES = 16, 64, 8
# The first to say something are its likeliest owners, so no number of repetitions pushes them out.
_FIRST_HOLDERS = 16
_LONG, _CLAUSES_PER_FINGERPRINT, _RISKIEST = 16, 4, -1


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
        self.by_matter: dict[tuple[str, str], list[str]] = {}
        self.guarded: list[str] = []
        # For long messages: their clauses by fingerprint, and under _RISKIEST their likeliest secrets.
        self._within: dict[str, dict[int, list[Clause]]] = {}

    def add(self, message: Message, previous: Message | None) -> None:
        key = message.key
        if previous is None:
            insort(self.by_channel.setdefault(message.origin.channel, []), key, key=self._serial_of)
        self._within.pop(key, None)
        if len(message.clauses) > _LONG:
            self._within[key] = _by_fingerprint(message.clauses)
        self._add_wording(message, key, any(map(is_guarded, message.clauses)))
        for clause in message.clauses:
            guarded = is_guarded(clause)
            self._add_wording(clause, key, guarded)
            # The assistant's words would crowd out the messages they restate.
            if message.source == "reply" and clause.personal < 0.5:
                continue
            for stem in clause.stems:
                if guarded:
                    _post(self.guarded_stems, stem, key, _GUARDED_POSTINGS, keep=_FIRST_HOLDERS)
                else:
                    _post(self.plain_stems, stem, key, _PLAIN_POSTINGS)
            for identifier in clause.identifiers if guarded and message.source != "reply" else ():
                _post(self.identifiers, identifier, key, _GUARDED_POSTINGS, keep=_FIRST_HOLDERS)
        if message.source != "reply":
            matters, known = _matters(message), _matters(previous) if previous else set()
            for matter in matters - known:
                _append(self.by_matter.setdefault(matter, []), key)
            for subject in {one for one, _ in matters} - {one for one, _ in known}:
                _append(self.by_subject.setdefault(subject, []), key)
            if matters and not known:
                _append(self.guarded, key)

    def clauses(
        self, message: Message, fingerprints: Iterable[int], *, likely: bool = False
    ) -> Sequence[Clause]:
        """All of a short message. Of a long one, those with these fingerprints, and its `likely` secrets."""
        within = self._within.get(message.key)
        if within is None:
            return message.clauses
        wanted = (*fingerprints, _RISKIEST) if likely else fingerprints
        return list({clause.start: clause for one in wanted for clause in within.get(one, ())}.values())

    def remove(self, message: Message) -> None:
        self._within.pop(message.key, None)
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


def _matters(message: Message) -> set[tuple[str, str]]:
    """Each subject and category of its likely secrets. Mere doubts would crowd those out."""
    return {
        (person, clause.category)
        for clause in message.clauses
        if clause.risk >= DOUBT or clause.custom
        for person in clause.subjects or (message.origin.speaker, *message.mentions[:8])
    }


def _by_fingerprint(clauses: Sequence[Clause]) -> dict[int, list[Clause]]:
    riskiest = sorted(clauses, key=lambda clause: -clause.risk)
    found = {_RISKIEST: riskiest[:_LONG]}
    for clause in riskiest:
        for fingerprint in (clause.wording, *clause.stems, *clause.identifiers):
            if len(holders := found.setdefault(fingerprint, [])) < _CLAUSES_PER_FINGERPRINT:
                holders.append(clause)
    return found


def _append(keys: list[str], key: str) -> None:
    """A write that failed leaves its keys behind, and its retries must not crowd out the rest."""
    if key not in keys[-_GUARDED_POSTINGS:]:
        keys.append(key)


def _post(postings: dict[int, tuple[str, ...]], fingerprint: int, key: str, most: int, keep: int = 0) -> None:
    keys = postings.get(fingerprint, ())
    if key not in keys:
        postings[fingerprint] = (*keys[:keep], *keys[keep:][1 + keep - most :], key)
