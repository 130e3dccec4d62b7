"""Finds the few stored clauses that a claim could be retelling, or could rest on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from guard.core.beliefs import DOUBT
from guard.core.messages import Clause, Message
from guard.ledger.filing import is_guarded
from guard.reader.reading import Reader, similarities, vector_of
from guard.tracing.claims import Claim, Match
from guard.tracing.verdicts import Verdicts

# How many messages each look-up gives. They bound the work, and decide nothing.
_BY_WORDS, _BY_SUBJECT, _LATEST_HERE, _LATEST_GUARDED, _SUBJECTS, _OWN = 12, 20, 25, 30, 4, 500

Stored = tuple[Message, Clause]


@dataclass(slots=True)
class Shown:
    """What a turn has let the model see."""

    # Passages whose origin the bot stated.
    labelled: list[Message] = field(default_factory=list)
    # Doubtful clauses that were let through: from restricted messages, and with no origin.
    restricted: list[Stored] = field(default_factory=list)
    unsourced: list[Clause] = field(default_factory=list)


class Candidates:
    def __init__(self, verdicts: Verdicts, reader: Reader, shown: Shown, *, whole_ledger: bool) -> None:
        """A model cannot retell what it was not shown, so for its reply `whole_ledger` is false."""
        self._verdicts, self._reader, self._workspace = verdicts, reader, verdicts.workspace
        self._shown, self.whole_ledger = shown, whole_ledger
        self._tagger = _tagger_of(reader.version)

    def secrets(self, claim: Claim) -> list[Match]:
        if self.whole_ledger:
            return self.in_ledger(claim)
        return self._matches(claim, self._within_reach(claim, self._shown.restricted))

    def in_ledger(self, claim: Claim) -> list[Match]:
        """The secrets of the people it may be about, and confidences that share its words."""
        index, verdicts = self._workspace.index, self._verdicts
        is_personal = claim.clause.personal >= DOUBT
        # An own category can have been added since a plain clause was read.
        if claim.clause.custom or verdicts.may_withhold_practical:
            serials = self._sharing_words(claim, guarded=True) + self._sharing_words(claim, guarded=False)
        elif is_personal or claim.named:
            serials = self._sharing_words(claim, guarded=True)
        elif not (serials := self._for_plain_text(claim)) and not self._shown.labelled:
            return []
        if is_personal:
            serials += self._about_its_subjects(claim) + index.secrets(_BY_WORDS, verdicts.channel.id)
            serials += index.secrets(_LATEST_GUARDED) if not claim.clause.subjects else []
        stored = [
            (message, clause)
            for message, clause in self._clauses(serials, claim)
            if message.source != "reply"
            and (is_personal or not claim.weights.keys().isdisjoint(clause.stems))
            and (is_guarded(clause) or claim.clause.custom or verdicts.withholds_practical(message))
        ]
        if not (is_personal or claim.clause.custom):
            stored = [one for one in stored if _stands_to(claim, *one)[1] or self._is_confidence(*one)]
        return self._matches(claim, self._within_reach(claim, stored))

    def related(self, claim: Claim) -> list[Match]:
        """Whatever was said on its matter, withheld or not."""
        serials = self._sharing_words(claim, guarded=True) + self._sharing_words(claim, guarded=False)
        serials += self._about_its_subjects(claim)
        serials += self._workspace.index.in_channel(self._verdicts.channel.id, _LATEST_HERE)
        return self._matches(
            claim, [one for one in self._clauses(serials, claim) if one[0].source != "reply"]
        )

    def unsourced(self, claim: Claim) -> Iterable[tuple[Clause, float]]:
        """Doubtful text in the prompt that has no origin, with each one's cosine."""
        shown = () if self.whole_ledger else self._shown.unsourced
        return zip(shown, similarities(claim.clause.vector, [one.vector for one in shown]), strict=True)

    def _within_reach(self, claim: Claim, stored: Sequence[Stored]) -> Sequence[Stored]:
        """A plain claim settles no doubt, so it can only retell what is withheld as it stands."""
        if claim.clause.personal >= DOUBT or claim.clause.custom:
            return stored
        verdicts = self._verdicts
        return [one for one in stored if verdicts.is_weighty(*one) and not verdicts.verdict(*one).allows]

    def _is_confidence(self, message: Message, clause: Clause) -> bool:
        """Whether its retelling need not look personal, as with a confidence or in a recap."""
        return (
            clause.is_confided
            or self._verdicts.withholds_practical(message)
            or self._verdicts.was_missed_here(message)
        )

    def _clauses(self, serials: Iterable[int], claim: Claim) -> Iterable[Stored]:
        messages = (*self._shown.labelled, *self._workspace.numbered(serials))
        clauses = self._workspace.index.clauses
        return ((one, clause) for one in messages for clause in clauses(one, claim.weights, likely=True))

    def _matches(self, claim: Claim, stored: Sequence[Stored]) -> list[Match]:
        vectors = [claim.clause.vector and self._vector(*one) for one in stored]
        cosines = similarities(claim.clause.vector, vectors)
        return [
            Match(*one, cosine if vector else None, *_stands_to(claim, *one))
            for one, vector, cosine in zip(stored, vectors, cosines, strict=True)
        ]

    def _vector(self, message: Message, clause: Clause) -> bytes:
        """It is made afresh for a clause that was only skimmed, or that another model read."""
        if clause.vector and _tagger_of(message.reader) == self._tagger:
            return clause.vector
        return vector_of(self._reader, message.text[clause.start : clause.end]) if message.text else b""

    def _about_its_subjects(self, claim: Claim) -> list[int]:
        index, clause, serials = self._workspace.index, claim.clause, list[int]()
        for subject in clause.subjects[:_SUBJECTS]:
            serials += index.secrets_of(subject, _BY_SUBJECT)
            serials += index.secrets_of(subject, _BY_SUBJECT, clause.category)
        return serials

    def _sharing_words(self, claim: Claim, *, guarded: bool) -> list[int]:
        return _best(claim, self._workspace.index.with_stems(claim.weights, guarded=guarded))

    def _for_plain_text(self, claim: Claim) -> list[int]:
        """A confidence, what was missed here, or a secret of whoever it is supposed to be about."""
        index, subjects = self._workspace.index, claim.clause.subjects[:_SUBJECTS]
        serials = _best(claim, index.confided_or_told_in(self._verdicts.channel.id, claim.weights))
        if own := {one for subject in subjects for one in index.secrets_of(subject, _OWN)}:
            postings = index.with_stems(claim.weights, guarded=True)
            serials += _best(claim, [tuple(sorted(own.intersection(one))) for one in postings])
        return serials


def _best(claim: Claim, postings: Sequence[tuple[int, ...]]) -> list[int]:
    """The messages that share most with it. `postings` has those with each of its stems."""
    scores: dict[int, float] = {}
    for weight, serials in zip(claim.weights.values(), postings, strict=True):
        share = weight / (1 + len(serials) / 16)
        for serial in reversed(serials):
            scores[serial] = scores.get(serial, 0) + share
    return sorted(scores, key=scores.__getitem__, reverse=True)[:_BY_WORDS]


def _stands_to(claim: Claim, message: Message, clause: Clause) -> tuple[bool, bool]:
    """Whether the clause is about whom the claim is about; and whether it at least involves them."""
    subjects = frozenset(claim.clause.subjects)
    involved = message.origin.speaker in subjects or not subjects.isdisjoint(message.mentions)
    same = not subjects.isdisjoint(clause.subjects) if clause.subjects else involved
    return same, involved or same


def _tagger_of(version: str) -> str:
    """A reader that an LLM helps adds that model's name after a plus sign."""
    return version.partition("+")[0]
