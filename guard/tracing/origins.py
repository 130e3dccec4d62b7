"""Decides on quoted words by where they were said."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from guard.core.beliefs import DOUBT, SLIGHT_RISK
from guard.core.messages import Clause, Message
from guard.core.results import Finding
from guard.reader.reading import vector_of
from guard.text.words import Word
from guard.tracing.identifiers import withheld_identifiers
from guard.tracing.screen import Screen
from guard.tracing.verbatim import Quote
from guard.tracing.verdicts import finding


def by_origin(text: str, quote: Quote, named: frozenset[str], screen: Screen) -> list[Finding]:
    """The same words may have been said by several people, and by each in several places.

    One open telling frees a speaker's own words, but not the same words from someone else. `named` are
    those whom the text credits with them.
    """
    verdicts = screen.verdicts
    if len(quote.origins) == 1:
        return list(_by_message(text, quote.words, *quote.origins[0], screen))
    origins = [one for one in quote.origins if not any(c.copied for c in one[1])] or quote.origins
    # Nobody can take back what the audience already had, by repeating it in confidence.
    first, said = min(origins, key=lambda one: (one[0].origin.at, one[0].serial))
    is_plain = all(clause.personal < DOUBT for clause in said)
    if is_plain and verdicts.is_covered(first):
        origins = [(first, said)]
    origins = [one for one in origins if one[0].origin.speaker in named] or origins
    origins = [one for one in origins if one[0].source == "told"] or origins
    by_speaker: dict[str, list[Finding]] = {}
    for message, clauses in origins:
        speaker = message.origin.speaker
        if by_speaker.get(speaker) != []:
            found = list(_by_message(text, quote.words, message, clauses, screen))
            if speaker not in by_speaker or len(found) < len(by_speaker[speaker]):
                by_speaker[speaker] = found
    # Stock phrases that someone here has said too are nobody's secret.
    is_stock = all(
        not one.stems or (one.personal < SLIGHT_RISK and not one.terms) for _, said in origins for one in said
    )
    if is_stock and [] in by_speaker.values():
        return []
    return [one for found in by_speaker.values() for one in found]


def _by_message(
    text: str, quoted: Sequence[Word], message: Message, clauses: Sequence[Clause], screen: Screen
) -> Iterator[Finding]:
    verdicts, position = screen.verdicts, 0
    is_open = verdicts.is_open(message)
    for clause in clauses:
        run = quoted[position : position + clause.length]
        position += clause.length
        if not run:
            continue
        start, end = run[0].start, run[-1].end
        if (
            not (is_open and clause.terms is None)
            and not (verdict := verdicts.verdict(message, clause)).allows
        ):
            if not screen.is_released(clause, text[start:end], message):
                yield finding(start, end, verdict, verdicts.with_own_categories(message, clause), message)
            continue
        if SLIGHT_RISK <= clause.risk < DOUBT and not verdicts.is_covered(message):
            screen.shown.restricted.append((message, clause))
        if message.source != "told" or clause.copied:
            yield from _as_restatement(text, run, message, clause, screen)
        elif clause.identifiers or any(word.plain.isdigit() for word in run):
            found = withheld_identifiers(run, frozenset(), clause.personal >= DOUBT, verdicts)
            # An agent who reads a customer's address back does not make it theirs to give.
            yield from (replace(one, start=start, end=end, phrase=clause.phrase) for one in islice(found, 1))


def _as_restatement(
    text: str, run: Sequence[Word], message: Message, clause: Clause, screen: Screen
) -> Iterator[Finding]:
    """Second-hand words may restate something else, and so are only as open as that is now."""
    verdicts, origin = screen.verdicts, message.origin
    # What the asker types is theirs. In a group that holds for questions: a statement may be a bot's note.
    is_alone = verdicts.audience.is_within((origin.speaker,))
    if message.source == "asked" and not clause.copied and (is_alone or clause.hearsay):
        return
    is_plain = clause.personal < DOUBT and not clause.identifiers
    # Words that these readers have seen are weighed once, not again with each turn's history.
    is_seen = verdicts.channel.is_current(origin) or (
        origin.channel == verdicts.channel.id and origin.readers is None and verdicts.is_covered(message)
    )
    once = is_seen and (is_plain or message.source != "relayed")
    cleared = (message.key, clause.start, verdicts.revision)
    if once and ((is_plain and message.source == "reply") or cleared in verdicts.workspace.shortcuts.cleared):
        return
    start, end = run[0].start, run[-1].end
    claim = screen.claim(replace(clause, risk=clause.personal), text[start:end], bool(clause.subjects))
    is_worth_judging = bool(clause.vector) or screen.judge.may_withhold(claim)
    if is_worth_judging and not clause.vector:
        claim = replace(claim, clause=replace(claim.clause, vector=vector_of(screen.reader, text[start:end])))
    quoted = withheld_identifiers(run, frozenset(clause.subjects), clause.personal >= DOUBT, verdicts)
    if again := next(quoted, None) or (screen.judge.judge(claim) if is_worth_judging else None):
        yield replace(again, start=start, end=end, phrase=clause.phrase)
    elif once and not verdicts.may_expire and verdicts.coverage.is_all_members:
        verdicts.workspace.shortcuts.cleared.keep(cleared, True)
