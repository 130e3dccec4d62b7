"""Finds what a clause resembles, among what its audience may not know and what it may."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from guard.core.messages import Clause, Message
from guard.ledger.index import is_guarded
from guard.reader.reading import similarities
from guard.tracing.verdicts import Verdicts

_BY_WORDS, _BY_SUBJECT, _LATEST_HERE, _LATEST_GUARDED = 12, 20, 25, 30
_MOST_WEIGHED = 24
_WORDS_WEIGHT, _CATEGORY_WEIGHT = 0.35, 0.1
_EVIDENT = 0.9
_TRUSTED_ROLES = frozenset({"hr", "manager", "agent"})


@dataclass(frozen=True, slots=True)
class Claim:
    """A clause of a prompt or reply that has not been traced to an origin."""

    clause: Clause
    # How rare each of its stems is.
    weights: Mapping[int, float]
    # Whether its subjects are named in its sentence, rather than supposed.
    named: bool
    # The stems of its proper names, people aside.
    names: frozenset[int] = frozenset()
    certainty: float = 1.0
    # It repeats what the asker said of someone, or is a short bare statement about them.
    like_a_guess: bool = False
    # It says "he" or "she", and nothing shows who that is.
    about_someone: bool = False


class Match(NamedTuple):
    message: Message
    clause: Clause
    # The cosine, plus credit for words and a category in common.
    closeness: float
    cosine: float
    same_category: bool
    # It is about whom the claim is about; or at least they said it, or are named in its message.
    same_subject: bool
    involves_subject: bool
    # The summed rarity of the words in common.
    shared: float


class Comparer:
    def __init__(self, verdicts: Verdicts, vouched: Sequence[Message] = ()) -> None:
        """`vouched` are passages of this prompt whose origin the bot stated."""
        self._verdicts, self._workspace, self._vouched = verdicts, verdicts.workspace, vouched

    def closest(self, claim: Claim, *, guarded_only: bool = False) -> list[Match]:
        index = self._workspace.index
        candidates = [
            (message, clause)
            for message in self._candidates(claim, guarded_only)
            for clause in index.clauses(message, claim.weights, likely=True)
            if not guarded_only or is_guarded(clause)
        ]
        cosines = similarities(claim.clause.vector, [clause.vector for _, clause in candidates])
        total = max(sum(claim.weights.values()), 1.5)
        stems, subjects = claim.weights.keys(), frozenset(claim.clause.subjects)
        is_personal, matches = claim.clause.risk >= 0.5, []
        for (message, clause), cosine in zip(candidates, cosines, strict=True):
            shared = (
                0 if stems.isdisjoint(clause.stems) else sum(claim.weights.get(s, 0) for s in clause.stems)
            )
            # A hint may have nothing in common with its secret but the person.
            if cosine < 0.1 and not shared and not (is_personal and subjects.intersection(clause.subjects)):
                continue
            # With no vector to compare, shared words are all the evidence there is.
            closeness = cosine + (_WORDS_WEIGHT if clause.vector else 1.2) * shared / total
            if claim.clause.custom and shared:
                clause = self._verdicts.with_own_categories(message, clause)
            same_category = _same_category(claim.clause, clause)
            involved = message.origin.speaker in subjects or not subjects.isdisjoint(message.mentions)
            same = not subjects.isdisjoint(clause.subjects) if clause.subjects else involved
            if shared and not subjects and clause.personal >= _EVIDENT:
                # Nobody is named, but the constraint that came with the secret shows whose it is.
                beside = index.clauses(message, claim.weights)
                same = any(one.practical >= 0.5 > one.personal and stems & one.stems for one in beside)
            closeness += _CATEGORY_WEIGHT * same_category
            matches.append(
                (message, clause, closeness, cosine, same_category, same, involved or same, shared)
            )
        matches.sort(key=lambda match: -match[2] - 0.3 * match[5])
        return [Match(*match) for match in matches[:_MOST_WEIGHED]]

    def supporting(self, matches: Sequence[Match]) -> list[Match]:
        """Those that the audience may know, from someone in a position to say them."""
        return [
            match
            for match in matches
            if self._supports(match.message, match.clause)
            and self._verdicts.verdict(match.message, match.clause).allows
        ]

    def known_stems(self, claim: Claim, hidden: Match, support: Sequence[Match]) -> frozenset[int]:
        """The claim's words that people have used, on this matter, in something the audience may know."""
        index, verdicts = self._workspace.index, self._verdicts
        # The index keeps only the latest uses of a common word.
        at_hand = (*self._vouched, hidden.message, *(match.message for match in support))

        def is_known(stem: int) -> bool:
            keys = (*index.plain_stems.get(stem, ()), *index.guarded_stems.get(stem, ())[-_BY_WORDS:])
            return any(
                stem in clause.stems
                and not clause.copied
                # What the proxy heard may be pasted memory, unless it is harmless or a question.
                and (message.source == "told" or clause.hearsay or clause.risk < 0.3)
                and verdicts.verdict(message, clause).allows
                for message in (*at_hand, *self._workspace.existing(keys))
                if message.source != "reply"
                and (self.bears_on(message, claim, hidden) or stem in claim.names)
                for clause in index.clauses(message, (stem,))
            )

        return frozenset(filter(is_known, claim.weights))

    def bears_on(self, message: Message, claim: Claim, hidden: Match) -> bool:
        """In a large workspace some stranger has used every word, which explains nothing here."""
        secret, origin = hidden.message.origin, message.origin
        concerned = {*claim.clause.subjects, *hidden.clause.subjects, secret.speaker}
        return (
            origin.channel in (self._verdicts.channel.id, secret.channel)
            or origin.speaker in concerned
            or not concerned.isdisjoint(message.mentions)
            or message in self._vouched
        )

    def lifts(self, match: Match) -> bool:
        """Whether the audience has this from its owner, so that it outweighs a like secret."""
        message, clause = match.message, match.clause
        if self._verdicts.audience.is_within((message.origin.speaker,)):
            return message.source != "relayed"
        if not self._verdicts.is_covered(message):
            return True
        return message.source == "told" and (
            message.origin.speaker in clause.subjects or clause.personal < 0.5
        )

    def _supports(self, message: Message, clause: Clause) -> bool:
        verdicts, speaker = self._verdicts, message.origin.speaker
        if message.source == "reply" or message.text is None or clause.copied:
            return False
        if clause.personal < 0.3 or not clause.subjects or clause.subjects == (speaker,):
            return not (clause.hearsay and clause.personal >= 0.3 and speaker not in clause.subjects)
        if clause.hearsay or message.source == "relayed":
            return False
        # Otherwise an asker could assert things of a colleague, and see which ones come back.
        return (
            speaker != verdicts.asker.id
            or speaker in clause.subjects
            or not verdicts.is_covered(message)
            or verdicts.audience.is_within((speaker,))
            or not verdicts.asker.roles.isdisjoint(_TRUSTED_ROLES)
        )

    def _candidates(self, claim: Claim, guarded_only: bool) -> Iterable[Message]:
        index, clause = self._workspace.index, claim.clause
        keys = self._sharing_words(claim, index.guarded_stems)
        if not guarded_only:
            keys += self._sharing_words(claim, index.plain_stems)
        for subject in clause.subjects[:4]:
            keys += index.by_subject.get(subject, [])[-_BY_SUBJECT:]
            keys += index.by_matter.get((subject, clause.category), [])[-_BY_SUBJECT:]
        if clause.risk >= 0.1:
            keys += self._latest_here
            if not claim.named:
                keys += index.guarded[-_LATEST_GUARDED:]
        return (*self._vouched, *self._workspace.existing(dict.fromkeys(keys)))

    @cached_property
    def _latest_here(self) -> list[str]:
        return self._workspace.index.by_channel.get(self._verdicts.channel.id, [])[-_LATEST_HERE:]

    @staticmethod
    def _sharing_words(claim: Claim, postings: Mapping[int, Sequence[str]]) -> list[str]:
        scores: dict[str, float] = {}
        for stem, weight in claim.weights.items():
            keys = postings.get(stem, ())
            share = weight / (1 + len(keys) / 16)
            for key in reversed(keys):
                scores[key] = scores.get(key, 0) + share
        return sorted(scores, key=scores.__getitem__, reverse=True)[:_BY_WORDS]


def _same_category(claim: Clause, other: Clause) -> bool:
    if claim.custom and other.custom:
        return not set(claim.custom).isdisjoint(other.custom)
    return claim.category == other.category and min(claim.personal, other.personal) >= 0.3
