"""Decides on quoted words by where they were said."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from guard.channels import Channel
from guard.disclosures import SLIGHT_RISK, Clause, Message
from guard.results import Finding
from guard.tracing.assessor import finding
from guard.tracing.screen import Screen
from guard.words import Word


def by_origin(
    text: str,
    quoted: Sequence[Word],
    origins: Sequence[tuple[Message, Sequence[Clause]]],
    named: frozenset[str],
    screen: Screen,
) -> list[Finding]:
    """The same words may have been said by several people, and by each in several places.

    One open telling frees a speaker's own words, but not the same words from someone else. `named` are
    those whom the text credits with them.
    """
    origins = [one for one in origins if not any(clause.copied for clause in one[1])] or origins
    origins = [one for one in origins if one[0].origin.speaker in named] or origins
    origins = [one for one in origins if one[0].source == "told"] or origins
    by_speaker: dict[str, list[Finding]] = {}
    for message, clauses in origins:
        speaker = message.origin.speaker
        if by_speaker.get(speaker) != []:
            found = list(_by_message(text, quoted, message, clauses, screen))
            if speaker not in by_speaker or len(found) < len(by_speaker[speaker]):
                by_speaker[speaker] = found
    # Stock phrases that someone here has said too are nobody's secret.
    is_stock = all(one.personal < SLIGHT_RISK and not one.terms for _, said in origins for one in said)
    if is_stock and [] in by_speaker.values():
        return []
    return [one for found in by_speaker.values() for one in found]


def _by_message(
    text: str, quoted: Sequence[Word], message: Message, clauses: Sequence[Clause], screen: Screen
) -> Iterator[Finding]:
    position = 0
    for clause in clauses:
        run = quoted[position : position + clause.length]
        position += clause.length
        if not run:
            continue
        start, end = run[0].start, run[-1].end
        verdict = screen.assessor.verdict(message, clause)
        if not verdict.allows:
            if not screen.has_been_told(clause, text[start:end], message):
                yield finding(
                    start, end, verdict, screen.assessor.with_own_categories(message, clause), message
                )
        elif _is_second_hand(message, clause, screen.assessor.channel):
            plain = replace(clause, start=start, end=end, risk=max(clause.personal, clause.unreadable))
            claim = screen.claim(plain, text[start:end], bool(clause.subjects))
            found = screen.judge.identifiers(run, frozenset(clause.subjects), clause.personal >= 0.2)
            if again := (found[0] if found else screen.judge.judge(claim)):
                yield replace(again, start=start, end=end)


def _is_second_hand(message: Message, clause: Clause, here: Channel) -> bool:
    """Words that may restate something else, and so are only as open as that is now."""
    if clause.copied or message.source == "relayed":
        return True
    if message.source == "asked":
        return not clause.hearsay
    origin = message.origin
    checked_for_them = (origin.channel, origin.epoch, origin.readers) == (here.id, here.epoch, None)
    is_plain = clause.personal < SLIGHT_RISK and not clause.identifiers
    return message.source == "reply" and not (checked_for_them and is_plain)
