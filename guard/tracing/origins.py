"""Decides on quoted words by where they were said."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from guard.core.messages import DOUBT, SLIGHT_RISK, Clause, Message
from guard.core.results import Finding
from guard.reader.annotation import ASKS
from guard.text.words import Word
from guard.tracing.screen import Screen
from guard.tracing.verdicts import finding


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
        verdict = screen.verdicts.verdict(message, clause)
        if not verdict.allows:
            if not screen.is_released(clause, text[start:end], message):
                yield finding(
                    start, end, verdict, screen.verdicts.with_own_categories(message, clause), message
                )
        elif message.source != "told" or clause.copied:
            yield from _as_restatement(text, run, message, clause, screen)
        elif clause.identifiers:
            # An agent who reads a customer's address back does not make it theirs to give.
            found = screen.judge.identifiers(run, frozenset(), clause.personal >= 0.2)
            yield from (replace(one, start=start, end=end) for one in found[:1])


def _as_restatement(
    text: str, run: Sequence[Word], message: Message, clause: Clause, screen: Screen
) -> Iterator[Finding]:
    """Second-hand words may restate something else, and so are only as open as that is now."""
    if message.source == "asked" and clause.hearsay and run[0].plain in ASKS and not clause.copied:
        return
    verdicts, origin = screen.verdicts, message.origin
    same_readers = (origin.channel, origin.epoch, origin.readers) == (
        verdicts.channel.id,
        verdicts.channel.epoch,
        None,
    )
    is_plain = clause.personal < DOUBT and not clause.identifiers
    # Words that these readers have seen are weighed once, not again with each turn's history.
    once = same_readers and (is_plain or message.source != "relayed")
    cleared = (message.key, clause.start, verdicts.revision)
    if once and ((is_plain and message.source == "reply") or cleared in verdicts.workspace.cleared):
        return
    start, end = run[0].start, run[-1].end
    plain = replace(clause, start=start, end=end, risk=max(clause.personal, clause.unreadable))
    found = screen.judge.identifiers(run, frozenset(clause.subjects), clause.personal >= 0.2)
    if (
        again := found[0]
        if found
        else screen.judge.judge(screen.claim(plain, text[start:end], bool(clause.subjects)))
    ):
        yield replace(again, start=start, end=end)
    # Consent can expire.
    elif once and not verdicts.met_consent and verdicts.audience.people.keys() == verdicts.channel.members:
        verdicts.workspace.mark_cleared(cleared)
