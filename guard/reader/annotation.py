"""Turns a reading into clauses, by working out whom each part is about."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from guard.core.messages import Clause
from guard.reader.categories import OwnCategories
from guard.reader.reading import Part, Reading
from guard.text.fingerprints import Fingerprints
from guard.text.names import Mention, Names, nearest
from guard.text.sentences import sentences
from guard.text.vocabulary import content, stem
from guard.text.words import Word, words

FIRST_PERSON = frozenset({"i", "im", "ive", "id", "my", "me", "mine", "myself"})
SECOND_PERSON = frozenset({"you", "your", "youre", "youve", "youll", "youd", "yours", "u", "ur"})
THIRD_PERSON = frozenset({"he", "she", "his", "her", "hers", "him", "hes", "shes", "herself", "himself"})
ASKS = frozenset(
    {
        "is",
        "are",
        "was",
        "were",
        "does",
        "do",
        "did",
        "has",
        "have",
        "isnt",
        "why",
        "what",
        "who",
        "whether",
        "if",
    }
)
_OF_A_PRODUCT = frozenset({"error", "err", "version", "model", "sku", "firmware", "build", "route", "flight"})
_DOUBTS = frozenset({"maybe", "reckon", "bet", "guess", "guessing", "rumour", "rumor", "wonder", "suspect"})


@dataclass(frozen=True, slots=True)
class Located:
    """A part with the words and names in it and in its sentence."""

    part: Part
    words: Sequence[Word]
    named: Sequence[Mention]
    # Those named earlier in the sentence, nearest first, then those named later.
    nearby: Sequence[Mention]
    is_question: bool

    def uses(self, pronouns: frozenset[str]) -> bool:
        return any(word.plain in pronouns for word in self.words)

    @property
    def telling_words(self) -> list[Word]:
        """Content words that are not names."""
        return [
            word for word in content(self.words) if not any(m.start <= word.start < m.end for m in self.named)
        ]

    @property
    def is_guess(self) -> bool:
        asks = self.is_question and any(word.plain in ASKS for word in self.words[:2])
        return self.part.guess or asks or self.uses(_DOUBTS)


def locate(text: str, reading: Reading, names: Names, members: frozenset[str]) -> Iterator[Located]:
    position = 0
    for start, end in sentences(text):
        sentence = words(text, start, end)
        mentions = [m._replace(people=nearest(m.people, members)) for m in names.find(text, sentence)]
        while position < len(reading) and (part := reading[position]).start < end:
            position += 1
            before = [m for m in mentions if m.end <= part.start]
            after = [m for m in mentions if m.start >= part.end]
            yield Located(
                part,
                [word for word in sentence if part.start <= word.start < part.end],
                mentions[len(before) : len(mentions) - len(after)],
                before[::-1] + after,
                "?" in text[part.end : end],
            )


def as_customers(found: Located) -> Located:
    """A number that a customer quotes is nearly always their own, unless it is plainly the product's."""
    # A doubt about a customer's affairs is cheap to honour.
    part = replace(found.part, personal=max(found.part.personal, min(2.5 * found.part.personal, 0.49)))
    if not part.identifiers or part.personal >= 0.9 or found.uses(_OF_A_PRODUCT):
        return replace(found, part=part)
    category = part.category if part.personal >= 0.5 else "identifier"
    return replace(found, part=replace(part, personal=0.9, category=category))


def subjects_of(
    found: Located, writer: str | None, addressee: str | None, topic: frozenset[str]
) -> frozenset[str]:
    """Whom a part is about. `topic` is whoever was last talked about; empty means someone unknown."""
    part = found.part
    named = frozenset().union(*(mention.people for mention in found.named))
    # The tagger says whose matter it is only where it sees a personal one.
    own = not part.others if part.personal >= 0.3 else not named and not found.uses(THIRD_PERSON)
    if writer is not None and own and (found.uses(FIRST_PERSON) or not named):
        return frozenset({writer})
    if named:
        return named
    if addressee is not None and found.uses(SECOND_PERSON) and not found.uses(THIRD_PERSON):
        return frozenset({addressee})
    return found.nearby[0].people if found.nearby else topic


def clause_of(
    text: str, found: Located, subjects: frozenset[str], prints: Fingerprints, categories: OwnCategories
) -> Clause:
    part = found.part
    plain = [word.plain for word in found.words]
    # A handle with digits in it is a name, not a code.
    names = {word.plain for word in found.words if any(m.start <= word.start < m.end for m in found.named)}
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
        identifiers=tuple(prints.of(key) for key in part.identifiers if key not in names),
        vector=part.vector,
        request=part.request,
        hearsay=found.is_guess,
        unreadable=part.unreadable,
        custom=categories.of(text, part.start, part.end, part.vector),
    )
