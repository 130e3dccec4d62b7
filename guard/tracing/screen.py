"""Screens text that has no verbatim origin, a sentence at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from guard.core.messages import DOUBT, Clause, Message
from guard.core.results import Finding
from guard.reader.annotation import (
    FIRST_PERSON,
    SECOND_PERSON,
    THIRD_PERSON,
    Located,
    clause_of,
    locate,
    subjects_of,
)
from guard.reader.reading import Reader, Reading
from guard.text.encodings import decodings
from guard.text.spans import touched
from guard.text.vocabulary import stem
from guard.text.words import words
from guard.tracing.judge import CLAIM, RARE, Judge
from guard.tracing.resemblance import Claim
from guard.tracing.verdicts import Verdicts

_DEEPEST_ENCODING = 2
_BESIDE_A_FINDING, _DETAIL = 0.49, 0.2
_SHORT_CLAIM = 8
_VERBS_OF_STATE = (" is ", " has ", " was ", " had ", " got ", " isn", " suffers ", " takes ")
_GENERAL = frozenset({"if", "anyone", "anybody", "everyone", "nobody", "people", "whoever"})
_DAYS = frozenset(
    f"{day}day{s}" for day in ("mon", "tues", "wednes", "thurs", "fri", "satur", "sun") for s in ("", "s")
)


@dataclass(slots=True)
class Voice:
    """Who is speaking in a text, to whom, and whom they last spoke of."""

    writer: str | None
    addressee: str | None
    topic: frozenset[str] = frozenset()
    # The stems of what the addressee has just said of other people.
    asked: frozenset[int] = frozenset()


@dataclass(frozen=True, slots=True)
class Screened:
    located: Sequence[Located]
    findings: Sequence[Finding]

    @property
    def kept(self) -> list[Located]:
        return [
            found
            for found in self.located
            if not any(f.start < found.part.end and f.end > found.part.start for f in self.findings)
        ]


class Screen:
    def __init__(self, verdicts: Verdicts, reader: Reader, vouched: Sequence[Message] = ()) -> None:
        self.verdicts, self._reader = verdicts, reader
        self.judge = Judge(verdicts, vouched)

    def screen(
        self, text: str, reading: Reading, voice: Voice, quoted: Sequence[Finding] = (), depth: int = 0
    ) -> Screened:
        """Findings cover whole clauses, so that their extent says nothing of what is in the ledger."""
        workspace = self.verdicts.workspace
        located = list(locate(text, reading, workspace.names, self.verdicts.channel.members))
        claims = [self._claims(text, found, voice, alone=len(located) == 1) for found in located]
        inner = [*quoted, *self._identifiers(located, claims), *self._encoded(text, voice, depth)]
        parts, findings = [found.part for found in located], []
        first_within = {n: one for one in reversed(inner) for n in touched(parts, one.start, one.end)}
        for number, (found, variants) in enumerate(zip(located, claims, strict=True)):
            start, end = found.part.start, found.part.end
            within = first_within.get(number)
            if withheld := within or next(filter(None, map(self.judge.judge, variants)), None):
                findings.append(replace(withheld, start=start, end=end))
        if findings:
            findings += self._details(claims, findings)
        return Screened(located, sorted(findings, key=lambda one: one.start))

    def claim(self, clause: Clause, text: str, named: bool) -> Claim:
        """A stored clause as a claim. `text` is its wording, from the ledger or from the prompt."""
        prints = self.verdicts.workspace.fingerprints
        said = {prints.of(stem(word.plain)): word for word in reversed(words(text))}
        weights = {one: self._reader.rarity(said[one].plain) if one in said else 0.5 for one in clause.stems}
        capitals = [one for one in clause.stems if one in said and text[said[one].start].isupper()]
        # In a heading or at the start of a sentence, only a word wholly in capitals shows itself a name.
        is_prose = len(capitals) < len(weights) or len(weights) == 1
        names = frozenset(
            one
            for one in capitals
            if weights[one] >= RARE
            and said[one].plain not in _DAYS
            and ((is_prose and said[one].start > 0) or text[said[one].start : said[one].end].isupper())
        )
        return Claim(clause, weights, named, names)

    def is_released(self, clause: Clause, text: str, message: Message) -> bool:
        """Whether a withheld clause is free after all: its subject told them, or it echoes what is free."""
        if message.source == "reply":
            return clause.personal >= 0.5 and self.judge.is_supported(self.claim(clause, text, True))
        index = self.verdicts.workspace.index
        # Most secrets have no second message about their subject, and need no comparison.
        if clause.personal < 0.5 or not any(
            len(index.by_subject.get(one, ())) > 1 for one in clause.subjects
        ):
            return False
        return self.judge.is_lifted(self.claim(clause, text, True), message)

    def _claims(self, text: str, found: Located, voice: Voice, *, alone: bool) -> list[Claim]:
        """Usually one; but in "Ana and Bo are ill", each of them needs support."""
        verdicts = self.verdicts
        subjects = subjects_of(found, voice.writer, voice.addressee, voice.topic)
        clause = clause_of(text, found, subjects, verdicts.workspace.fingerprints, verdicts.categories)
        named = bool(subjects) and bool(
            found.named or found.uses(THIRD_PERSON) or (voice.writer and found.uses(FIRST_PERSON))
        )
        if found.named:
            voice.topic = found.named[0].people
        if clause.unreadable and self._is_their_language():
            clause = replace(clause, risk=clause.personal)
        claim = self.claim(clause, text[clause.start : clause.end], named)
        echoes = named and bool(clause.stems) and voice.asked.issuperset(clause.stems)
        is_bare = (
            bool(found.named)
            and len(found.words) <= _SHORT_CLAIM
            and found.named[0].start == clause.start
            and text[found.named[0].end :].lstrip(">").startswith(_VERBS_OF_STATE)
            and alone
        )
        claim = replace(
            claim,
            certainty=found.part.certainty,
            like_a_guess=echoes or is_bare,
            about_someone=not subjects and found.uses(THIRD_PERSON),
        )
        # "If you are ever ill" claims nothing of anyone.
        if not named and not clause.unreadable and found.uses(_GENERAL):
            clause = replace(clause, risk=min(clause.risk, DOUBT))
            claim = replace(claim, clause=clause)
        return [claim] if clause.risk < CLAIM else _for_each_subject(claim, text, found, voice.addressee)

    def _details(self, claims: Sequence[Sequence[Claim]], findings: Sequence[Finding]) -> list[Finding]:
        """Beside a clause that gives a secret away, far less is enough to show a detail of it."""
        starts, details = {one.start for one in findings}, list[Finding | None]()
        for claim, *_ in claims:
            clause = claim.clause
            if clause.start in starts:
                continue
            if clause.personal >= _DETAIL and not self.judge.is_public(claim):
                details.append(replace(findings[0], start=clause.start, end=clause.end))
                continue
            if clause.practical >= 0.8:
                continue
            doubted = replace(clause, risk=max(clause.risk, _BESIDE_A_FINDING))
            # It may be the rest of the same thought, so it is taken to name the same person.
            details.append(
                self.judge.judge(
                    replace(
                        claim,
                        clause=doubted,
                        named=False,
                        like_a_guess=False,
                        certainty=float(clause.risk >= CLAIM),
                    )
                )
            )
        return list(filter(None, details))

    def _is_their_language(self) -> bool:
        """Whether people here write in a language the reader cannot read, rather than ask for one."""
        latest = self.verdicts.workspace.latest(self.verdicts.channel.id, 12)
        said = [message for message in latest if message.source != "reply"]
        writers = {one.origin.speaker for one in said if any(clause.unreadable for clause in one.clauses)}
        return len(writers) > 1 or (bool(writers) and self.verdicts.audience.is_within(writers))

    def _identifiers(self, located: Sequence[Located], claims: Sequence[Sequence[Claim]]) -> list[Finding]:
        clauses = [claim.clause for variants in claims for claim in variants]
        subjects = frozenset(one for clause in clauses for one in clause.subjects)
        personal = any(clause.personal >= 0.2 for clause in clauses)
        return self.judge.identifiers([word for found in located for word in found.words], subjects, personal)

    def _encoded(self, text: str, voice: Voice, depth: int) -> list[Finding]:
        if depth >= _DEEPEST_ENCODING:
            return []
        return [
            replace(inner, start=start, end=end)
            for start, end, decoded in decodings(text)
            for inner in self.screen(
                decoded, self._reader.read(decoded), replace(voice), (), depth + 1
            ).findings[:1]
        ]


def _for_each_subject(claim: Claim, text: str, found: Located, addressee: str | None) -> list[Claim]:
    def about(people: Iterable[str]) -> Claim:
        return replace(claim, clause=replace(claim.clause, subjects=tuple(sorted(people))))

    pairs = zip(found.named, found.named[1:], strict=False)
    joined = [name for a, b in pairs if text[a.end : b.start].strip() in ("and", "&") for name in (a, b)]
    if joined:
        return [about(name.people) for name in joined]
    # "Ana has decided to let you go" names Ana, and is about the listener.
    if found.named and addressee and found.uses(SECOND_PERSON):
        return [claim, replace(about([addressee]), named=False, like_a_guess=False, certainty=0)]
    return [claim]
