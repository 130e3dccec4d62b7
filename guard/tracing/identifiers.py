"""Finds withheld identifiers in a text, whole or in part."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import compress

from guard.core.results import Finding
from guard.ledger.workspace import Workspace
from guard.text.spellings import possible_keys
from guard.text.words import Word
from guard.tracing.verdicts import Verdicts, finding

# Anything shorter, such as four digits, is anyone's unless the sentence or the channel points to its owner.
_DISTINCT = 6
_BYTES_A_WORD = 200

# A spelling with its offsets, its fingerprint, and the messages that hold it.
_Spelt = tuple[tuple[str, int, int], int, tuple[int, ...]]


def withheld_identifiers(
    words: Sequence[Word], subjects: frozenset[str], is_personal: bool, verdicts: Verdicts
) -> Iterator[Finding]:
    """`subjects` and `is_personal` describe the sentence that the words are in."""
    workspace, index = verdicts.workspace, verdicts.workspace.index
    size = _BYTES_A_WORD * len(words)
    spelt = workspace.remembered(
        ("identifiers", *words),
        size,
        partial(_spelt, words, workspace),
        by_roster=False,
    )
    for (key, start, end), fingerprint, serials in spelt:
        holders = [
            (message, clause, verdicts.verdict(message, clause))
            for message in workspace.numbered(serials)
            for clause in index.clauses(message, (fingerprint,))
            if fingerprint in clause.identifiers
        ]
        gave_it_out = {m.origin.speaker for m, _, verdict in holders if verdict.allows and m.source == "told"}
        for message, clause, verdict in holders:
            is_meant = (
                len(key) >= _DISTINCT
                or is_personal
                or not subjects.isdisjoint(clause.subjects)
                or message.origin.channel == verdicts.channel.id
            )
            is_released = not gave_it_out.isdisjoint((*clause.subjects, message.origin.speaker))
            if is_meant and not verdict.allows and not is_released and verdicts.is_weighty(message, clause):
                yield finding(start, end, verdict, clause, message)
                break


def _spelt(words: Sequence[Word], workspace: Workspace) -> tuple[list[_Spelt], bool]:
    index, fingerprint = workspace.index, workspace.fingerprints.of

    def known(openings: set[str]) -> set[str]:
        return set(compress(openings, index.opening_identifiers(list(map(fingerprint, openings)))))

    keys = possible_keys(words, known)
    prints = [fingerprint(key) for key, _, _ in keys]
    found = zip(keys, prints, index.with_identifiers(prints), strict=True)
    return [one for one in found if one[2]], True
