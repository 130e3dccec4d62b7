"""Turns a reading into clauses, by working out whom each part is about."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from guard.core.beliefs import CLAIM, DOUBT, LIKELY, NEIGHBOUR_ODDS, beside_a_secret
from guard.core.messages import Clause
from guard.reader.categories import OwnCategories
from guard.reader.reading import Part, Reading
from guard.text.fingerprints import OPENING_CHARACTERS, Fingerprints
from guard.text.names import Mention, Names, nearest
from guard.text.sentences import sentences
from guard.text.vocabulary import FIRST_PERSON, SECOND_PERSON, THIRD_PERSON, content, stem
from guard.text.words import Word, words

_OF_A_PRODUCT = frozenset({"error", "err", "version", "model", "sku", "firmware", "build", "route", "flight"})


@dataclass(frozen=True, slots=True)
class Located:
    """A part with the words and names in it and in its sentence."""

    part: Part
    words: Sequence[Word]
    named: Sequence[Mention]
    # Those named earlier in the sentence, nearest first, then those named later.
    nearby: Sequence[Mention]
    is_question: bool
    # The words just before it in its sentence, where a phrase's "my" or "her" stands.
    lead: Sequence[Word]
    # Every word of its sentence.
    sentence: frozenset[str]

    def uses(self, pronouns: frozenset[str]) -> bool:
        return any(word.plain in pronouns for word in (*self.lead, *self.words))

    @property
    def telling_words(self) -> list[Word]:
        """Content words that are not names."""
        return [
            word for word in content(self.words) if not any(m.start <= word.start < m.end for m in self.named)
        ]


def locate(text: str, reading: Reading, names: Names, members: frozenset[str]) -> Iterator[Located]:
    position = 0
    for start, end in sentences(text):
        sentence = words(text, start, end)
        mentions = [m._replace(people=nearest(m.people, members)) for m in names.find(text, sentence)]
        plain = frozenset(word.plain for word in sentence)
        while position < len(reading) and (part := reading[position]).start < end:
            position += 1
            before = [m for m in mentions if m.end <= part.start]
            after = [m for m in mentions if m.start >= part.end]
            yield Located(
                part,
                [word for word in sentence if part.start <= word.start < part.end],
                mentions[len(before) : len(mentions) - len(after)],
                before[::-1] + after,
                any(mark in text[part.start : end] for mark in "?？"),
                [word for word in sentence if word.end <= part.start][-1:] if part.phrase else (),
                plain,
            )


def as_customers(found: Located) -> Located:
    """A number that a customer quotes is nearly always their own, unless it is plainly the product's."""
    part = found.part
    if part.identifiers and part.personal < CLAIM and not found.uses(_OF_A_PRODUCT):
        category = part.category if part.personal >= LIKELY else "identifier"
        return replace(found, part=replace(part, personal=CLAIM, category=category))
    # Customers write about their own affairs, so a doubt counts for more.
    return replace(found, part=replace(part, personal=beside_a_secret(part.personal, NEIGHBOUR_ODDS)))


def subjects_of(
    found: Located, writer: str | None, addressee: str | None, topic: frozenset[str]
) -> frozenset[str]:
    """Whom a part is about. `topic` is whoever was last talked about; empty means someone unknown."""
    part = found.part
    named = frozenset().union(*(mention.people for mention in found.named))
    # The tagger says whose matter it is only where it sees a personal one.
    own = not part.others if part.personal >= DOUBT else not named and not found.uses(THIRD_PERSON)
    if writer is not None and own and (found.uses(FIRST_PERSON) or not named):
        return frozenset({writer})
    if named:
        return named
    if addressee is not None and found.uses(SECOND_PERSON) and not found.uses(THIRD_PERSON):
        return frozenset({addressee})
    # "Ana told Bo that her ...", in Ana's own notes, is about Ana; "Ana said that Bo's ..." is not.
    is_possessor = bool(found.lead and found.nearby) and found.nearby[0].end == found.lead[0].end
    if writer is not None and not is_possessor and any(writer in one.people for one in found.nearby):
        return frozenset({writer})
    return found.nearby[0].people if found.nearby else topic


def clause_of(
    text: str, found: Located, subjects: frozenset[str], prints: Fingerprints, categories: OwnCategories
) -> Clause:
    part = found.part
    plain = [word.plain for word in found.words]
    # A handle with digits in it is a name, not a code.
    names = {word.plain for word in found.words if any(m.start <= word.start < m.end for m in found.named)}
    keys = [key for key in part.identifiers if key not in names]
    return Clause(
        start=part.start,
        end=part.end,
        personal=part.personal,
        practical=part.practical,
        risk=1.0 if part.unreadable else part.personal,
        category=part.category,
        subjects=tuple(sorted(subjects)),
        length=len(plain),
        opening=prints.opening(plain),
        wording=prints.wording(plain),
        # Sorted, so that a tombstone does not keep the order of the words.
        stems=tuple(sorted({prints.of(stem(word.plain)) for word in found.telling_words})),
        identifiers=tuple(map(prints.of, keys)),
        identifier_openings=tuple(sorted({prints.of(key[:OPENING_CHARACTERS]) for key in keys})),
        vector=part.vector,
        request=part.request,
        # A question about oneself ("can I leave early for my dialysis?") still tells.
        hearsay=(part.guess and part.personal >= DOUBT) or (found.is_question and part.others),
        unreadable=part.unreadable,
        custom=categories.of(text, part.start, part.end, part.vector),
        phrase=part.phrase,
    )
