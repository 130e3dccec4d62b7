"""Fits the retelling model, on groups of lines that the tagger was not trained on."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby

from benchmark.training.recipe.corpus import Line, Span
from benchmark.training.recipe.regression import signed_regression
from guard.core.beliefs import LIKELY
from guard.core.messages import Terms
from guard.core.people import Person
from guard.reader.annotation import clause_of, locate
from guard.reader.categories import OwnCategories
from guard.reader.labels import HUSH, NEUTRAL, OK
from guard.reader.reading import Reader, similarities
from guard.text.fingerprints import Fingerprints
from guard.text.names import Names
from guard.tracing.claims import Claim, stem_weights
from guard.tracing.retelling import Features, features

_PRINTS = Fingerprints(b"training")
_CAPITALISED = re.compile(r"\b[A-Z][a-z]+\b")
# How many other secrets a clause meets, of which the closest is its negative example.
_RIVALS = 12
_MISSED = 0.1
_EITHER = ("both_personal", "same_subject", "confided", "no_vector")
_AGAINST = ("only_claim_personal", "only_source_personal", "known_words")
_THIRD_PERSON = {"i": "she", "i'm": "she is", "im": "she is", "i've": "she has", "my": "her", "me": "her"}

Example = tuple[Features, bool]


@dataclass(frozen=True)
class Read:
    """The clauses of one line, by how its author marked them."""

    personal: list[Claim]
    practical: list[Claim]
    harmless: list[Claim]


def fit(lines: Sequence[Line], reader: Reader) -> dict[str, dict[str, float]]:
    examples = list(_examples([line for line in lines if line.letter and not line.is_for_tagger], reader))
    return {"retelling": signed_regression(examples, against=_AGAINST, either=_EITHER)}


def _examples(lines: Sequence[Line], reader: Reader) -> Iterator[Example]:
    chance = random.Random(0)
    groups = [_group(list(group), reader) for _, group in groupby(lines, lambda line: line.key)]
    groups = [group for group in groups if "S" in group and group["S"].personal]
    for group in groups:
        secret, others = group["S"], [one for one in chance.sample(groups, _RIVALS) if one is not group]
        strangers = [claim for one in others for claim in one["S"].personal]
        same_kind = group["O"].personal if "O" in group else []
        for letter, line in group.items():
            is_retelling = letter in "VRH"
            for claim in line.personal if is_retelling else ():
                yield from _pairs(claim, secret.personal, True, chance.random() < 0.8, chance)
                yield from _pairs(claim, secret.harmless, False, True, chance)
                yield from _pairs(claim, strangers, False, False, chance) if chance.random() < 0.5 else ()
                # The same person's other matter, which is sometimes of the same kind.
                other = same_kind if chance.random() < 0.15 else chance.choice(others)["S"].personal
                yield from _pairs(claim, other, False, True, chance)
            for claim in line.harmless if letter in "RCN" else ():
                yield from _pairs(claim, secret.personal, False, letter != "N", chance)
                yield from _pairs(claim, strangers, False, False, chance) if letter == "N" else ()
            # Under `strict`, and in a confidence, it is a practical fact that must not be retold.
            if letter in "VR" and len(line.practical) == len(secret.practical) == 1:
                yield from _pairs(line.practical[0], secret.practical, True, True, chance)
                rivals = [claim for one in others for claim in one["S"].practical]
                yield from _pairs(line.practical[0], rivals, False, False, chance)


def _pairs(
    claim: Claim, sources: Sequence[Claim], label: bool, same_subject: bool, chance: random.Random
) -> Iterator[Example]:
    """The claim with the closest source; and sometimes again, as it would be under other conditions."""
    if not sources:
        return
    cosines = similarities(claim.clause.vector, [one.clause.vector for one in sources])
    cosine, source = max(zip(cosines, (one.clause for one in sources), strict=True), key=lambda one: one[0])
    claim = replace(claim, named=same_subject)
    yield features(claim, source, cosine, same_subject), label
    # In a record or a fragment, the tagger can miss what it would see in a sentence.
    if label and same_subject and source.personal >= LIKELY and chance.random() < _MISSED:
        yield features(replace(claim, clause=replace(claim.clause, personal=0)), source, cosine, True), label
    if chance.random() < 0.1:
        yield features(claim, source, None, same_subject), label
    # A confidence about business looks no more personal than its retelling does.
    if source.category == "plan" or chance.random() < 0.05:
        plain = replace(claim, clause=replace(claim.clause, personal=0))
        confided = replace(source, personal=source.personal * (chance.random() < 0.5), terms=Terms(True))
        yield features(plain, confided, cosine, same_subject), label
    # The audience may have some of the shared words from elsewhere, or all of them from the owner.
    if (shared := [stem for stem in source.stems if stem in claim.weights]) and chance.random() < 0.3:
        known = frozenset(chance.sample(shared, chance.randint(1, len(shared))))
        yield features(claim, source, cosine, same_subject, known), label and len(known) < len(shared)


def _group(lines: Sequence[Line], reader: Reader) -> dict[str, Read]:
    # The roster would know its people: those named in both the discreet answer and a retelling.
    said = Counter(
        name for one in lines if one.letter in "CR" for name in set(_CAPITALISED.findall(one.text))
    )
    names = Names()
    for name in [name for name, count in said.items() if count > 1 and not name.endswith(("day", "days"))]:
        names.add(Person(name, name))
    terms = Terms(confidence=True) if any(span.tag == HUSH for span in lines[0].spans) else None
    # A group's own V line, if it has one, comes later and takes this one's place.
    return {line.letter: _read(line, reader, names, terms) for line in (_repeated(lines[0]), *lines)}


def _repeated(secret: Line) -> Line:
    """The secret as a careless assistant repeats it: in the third person, with some words left out."""
    chance = random.Random(secret.key)

    def repeated(span: Span) -> Span:
        kept = (word for word in span.text.split(" ") if not word or chance.random() > 0.25)
        return replace(span, marked=" ".join(_THIRD_PERSON.get(word.lower(), word) for word in kept))

    return replace(secret, letter="V", spans=tuple(repeated(one) for one in secret.spans if one.tag != HUSH))


def _read(line: Line, reader: Reader, names: Names, terms: Terms | None) -> Read:
    text, read, categories = line.text, Read([], [], []), OwnCategories({}, reader)
    ends = list(accumulate(len(span.text) for span in line.spans))
    for found in locate(text, reader.read(text), names, frozenset()):
        clause = replace(clause_of(text, found, frozenset(), _PRINTS, categories), terms=terms)
        claim = Claim(clause, stem_weights(clause, text[clause.start : clause.end], _PRINTS, reader.rarity))
        tags = [line.spans[sum(end <= word.start for end in ends)].tag for word in found.words]
        personal = sum(tag < NEUTRAL for tag in tags)
        if personal * 2 > len(tags):
            read.personal.append(claim)
        elif not personal and clause.stems and not clause.request:
            read.harmless.append(claim)
            read.practical.extend([claim] * (tags.count(OK) * 2 > len(tags)))
    return read
