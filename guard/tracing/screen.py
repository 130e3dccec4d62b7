"""Screens text that has no verbatim origin, a sentence at a time."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from guard.core.beliefs import CLAIM, DOUBT, LIKELY
from guard.core.messages import Clause, Message
from guard.core.results import Finding
from guard.reader.annotation import Located, clause_of, locate, subjects_of
from guard.reader.reading import Reader, Reading, skim
from guard.text.encodings import decodings
from guard.text.markdown import View
from guard.text.spans import touched
from guard.text.vocabulary import FIRST_PERSON, FUNCTION_WORDS, SECOND_PERSON, SOMEONE, THIRD_PERSON, stem
from guard.tracing.candidates import Candidates, Shown
from guard.tracing.claims import Claim, stem_weights
from guard.tracing.identifiers import withheld_identifiers
from guard.tracing.judge import Judge
from guard.tracing.verdicts import Verdicts

_DEEPEST_ENCODING = 2
# In words.
_SHORT_STATEMENT = 6
# Only someone's own number is shown as ***0186.
_MASKED = re.compile(r"[*•x]{3}[ -]?\d{4}\b")


@dataclass(slots=True)
class Voice:
    """Who is speaking in a text, to whom, and whom they last spoke of."""

    writer: str | None
    addressee: str | None
    topic: frozenset[str] = frozenset()
    # The stems of what the addressee has just said of other people.
    asked: frozenset[int] = frozenset()
    # A `user` or a `patient` in a block of code is nobody in particular.
    in_code: bool = False


@dataclass(frozen=True, slots=True)
class Screened:
    located: Sequence[Located]
    findings: Sequence[Finding]
    # The clauses that were let through although they may be personal.
    doubtful: Sequence[Clause] = ()

    @property
    def kept(self) -> list[Located]:
        return [
            found
            for found in self.located
            if not any(f.start < found.part.end and f.end > found.part.start for f in self.findings)
        ]


class Screen:
    def __init__(
        self, verdicts: Verdicts, reader: Reader, shown: Shown, *, whole_ledger: bool = True
    ) -> None:
        self.verdicts, self.reader, self.shown = verdicts, reader, shown
        self.judge = Judge(verdicts, Candidates(verdicts, reader, shown, whole_ledger=whole_ledger))

    def screen(
        self, text: str, reading: Reading, voice: Voice, quoted: Sequence[Finding] = (), depth: int = 0
    ) -> Screened:
        """Findings cover whole clauses, so that their extent says nothing of what is in the ledger."""
        located = self.located(text, reading)
        is_skimmed = any(found.part.skimmed for found in located)
        if is_skimmed and any(found.named for found in located):
            return self.screen(text, self.reader.read(text), voice, quoted, depth)
        claims = self.claims(text, located, voice)
        inner = [*quoted, *self._identifiers(text, located, claims), *self._encoded(text, voice, depth)]
        # The skimmer's word is taken only for text that names nobody, and is like nothing restricted.
        skimmed = (claim for found, (claim, *_) in zip(located, claims, strict=True) if found.part.skimmed)
        if is_skimmed and (inner or any(map(self.judge.may_withhold, skimmed))):
            return self.screen(text, self.reader.read(text), voice, quoted, depth)
        if all(found.part.skimmed for found in located):
            return Screened(located, [])
        parts, findings, doubtful = [found.part for found in located], list[Finding](), []
        first_within = {n: one for one in reversed(inner) for n in touched(parts, one.start, one.end)}
        withheld = [
            first_within.get(number) or next(filter(None, map(self.judge.judge, variants)), None)
            for number, variants in enumerate(claims)
        ]
        told = {part.category: one for part, one in zip(parts, withheld, strict=True) if one}
        first = next(filter(None, withheld), None)
        for part, found, (claim, *_) in zip(parts, withheld, claims, strict=True):
            # A doubtful neighbour adds to what was withheld, as it does in a recorded message.
            beside = told.get(part.category, first)
            if not found and beside and part.personal >= DOUBT and not self.judge.is_supported(claim):
                found = beside
            if found:
                findings.append(replace(found, start=part.start, end=part.end, phrase=part.phrase))
            elif part.personal >= DOUBT:
                doubtful.append(claim.clause)
        return Screened(located, findings, doubtful)

    def screen_as_read(
        self, view: View, reading: Reading, voice: Voice, quoted: Sequence[Finding] = ()
    ) -> Screened:
        """The findings are at their offsets in the text as written."""
        voice.in_code = view.is_fenced
        screened = self.screen(view.text, reading, voice, quoted)
        return replace(screened, findings=placed(screened.findings, view))

    def located(self, text: str, reading: Reading) -> list[Located]:
        return list(locate(text, reading, self.verdicts.workspace.names, self.verdicts.channel.members))

    def claims(self, text: str, located: Sequence[Located], voice: Voice) -> list[list[Claim]]:
        """For each clause."""
        prints = self.verdicts.workspace.fingerprints
        stems = {
            one: frozenset(prints.of(stem(word)) for word in one - FUNCTION_WORDS)
            for one in {found.sentence for found in located if found.part.personal >= DOUBT}
        }
        return [self._claims(text, found, voice, stems.get(found.sentence, frozenset())) for found in located]

    def claim(self, clause: Clause, text: str, named: bool) -> Claim:
        """`text` is the clause's wording, from the ledger or from the prompt."""
        prints = self.verdicts.workspace.fingerprints
        return Claim(clause, stem_weights(clause, text, prints, self.reader.rarity), named)

    def is_released(self, clause: Clause, text: str, message: Message) -> bool:
        """Whether a withheld clause is free after all: its subject told them, or it echoes what is free."""
        if clause.personal < LIKELY:
            return False
        if message.source == "reply":
            return self.judge.is_supported(self.claim(clause, text, True))
        # Most secrets have no second message about their subject, and need no comparison.
        index = self.verdicts.workspace.index
        has_more = any(len(index.secrets_of(one, 2)) > 1 for one in clause.subjects)
        return has_more and self.judge.is_announced(self.claim(clause, text, True), message)

    def _claims(self, text: str, found: Located, voice: Voice, sentence: frozenset[int]) -> list[Claim]:
        """Usually one; but in "Ana and Bo are ill", each of them needs support."""
        verdicts = self.verdicts
        subjects = subjects_of(found, voice.writer, voice.addressee, voice.topic)
        clause = clause_of(text, found, subjects, verdicts.workspace.fingerprints, verdicts.categories)
        clause = replace(clause, risk=clause.personal)
        is_pointed = found.uses(THIRD_PERSON) or bool(voice.writer and found.uses(FIRST_PERSON))
        named = bool(subjects) and bool(found.named or found.nearby or is_pointed)
        is_known = named or (bool(subjects) and not found.sentence.isdisjoint(THIRD_PERSON | SECOND_PERSON))
        is_unnamed = found.part.others and not found.sentence.isdisjoint(SOMEONE)
        is_whole = len(found.sentence) <= len(found.words) <= _SHORT_STATEMENT
        is_bare = is_whole and bool(found.named) and found.named[0].start == clause.start
        if found.named:
            voice.topic = found.named[0].people
        claim = replace(
            self.claim(clause, text[clause.start : clause.end], named),
            about_someone=found.part.is_someones or is_known or (is_unnamed and not voice.in_code),
            sentence=sentence,
            may_hide_its_subject=voice.addressee is None or not found.words[0].plain.isascii(),
            like_a_guess=is_bare or (named and bool(clause.stems) and voice.asked.issuperset(clause.stems)),
        )
        return [claim] if clause.personal < CLAIM else _for_each_subject(claim, text, found, voice.addressee)

    def _identifiers(
        self, text: str, located: Sequence[Located], claims: Sequence[Sequence[Claim]]
    ) -> Iterable[Finding]:
        clauses = [claim.clause for variants in claims for claim in variants]
        subjects = frozenset(one for clause in clauses for one in clause.subjects)
        is_personal = any(clause.personal >= DOUBT for clause in clauses) or bool(_MASKED.search(text))
        said = [word for found in located for word in found.words]
        return withheld_identifiers(said, subjects, is_personal, self.verdicts)

    def _encoded(self, text: str, voice: Voice, depth: int) -> list[Finding]:
        if depth >= _DEEPEST_ENCODING:
            return []
        return [
            replace(inner, start=start, end=end)
            for start, end, decoded in decodings(text)
            for inner in self.screen(
                decoded, skim(self.reader, decoded), replace(voice), (), depth + 1
            ).findings[:1]
        ]


def placed(findings: Iterable[Finding], view: View) -> list[Finding]:
    return [
        replace(one, start=view.offsets[one.start], end=view.offsets[one.end - 1] + 1) for one in findings
    ]


def _for_each_subject(claim: Claim, text: str, found: Located, addressee: str | None) -> list[Claim]:
    pairs = zip(found.named, found.named[1:], strict=False)
    joined = [name for a, b in pairs if text[a.end : b.start].strip() in ("and", "&") for name in (a, b)]
    each = [name.people for name in joined] or [frozenset(claim.clause.subjects)]
    claims = [replace(claim, clause=replace(claim.clause, subjects=tuple(sorted(one)))) for one in each]
    # "Ana has decided to let you go" names Ana, and may be about the listener.
    if found.named and addressee and found.uses(SECOND_PERSON):
        claims.append(
            replace(claim, clause=replace(claim.clause, subjects=(addressee,)), about_someone=False)
        )
    return claims
