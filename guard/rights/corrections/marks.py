"""Marks a message as personal by rating its stored clauses again, so that every check finds it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

from guard.core.messages import CATEGORIES, Clause, Message
from guard.ledger.workspace import Workspace
from guard.rights.corrections import records
from guard.rights.corrections.records import Rating, Stored
from guard.rights.holdings import is_personal

_BELIEF = 0.9


def versions(workspace: Workspace, channel: str, message_id: str) -> list[Message]:
    return workspace.numbered(workspace.index.versions([(channel, message_id)]))


def mark(workspace: Workspace, stored: Stored, messages: Collection[Message]) -> None:
    """Saves the correction too, with what undoing it needs."""
    fresh = [one for one in messages if one.key not in stored.marked]
    for message in fresh:
        clauses = (_marked(clause, stored.correction.category) for clause in message.clauses)
        workspace.put(replace(message, clauses=tuple(clauses)))
    before = {one.key: tuple(map(_rating, one.clauses)) for one in fresh}
    records.save(workspace, replace(stored, marked=stored.marked | before))


def unmark(workspace: Workspace, stored: Stored) -> None:
    for message in list(workspace.existing(stored.marked)):
        ratings = {one.start: one for one in stored.marked[message.key]}
        clauses = (
            _restored(one, ratings[one.start]) if one.start in ratings else one for one in message.clauses
        )
        workspace.put(replace(message, clauses=tuple(clauses)))


@contextmanager
def lifted(workspace: Workspace, keys: Collection[str]) -> Iterator[None]:
    """Takes the marks off these messages while the block reads them again."""
    affected = [one for one in records.load_all(workspace) if any(key in keys for key in one.marked)]
    for stored in affected:
        unmark(workspace, stored)
    yield
    for stored in affected:
        mark(workspace, replace(stored, marked={}), list(workspace.existing(stored.marked)))


def follow_edits(workspace: Workspace, edited: Collection[tuple[str, str]]) -> None:
    """Mending a typo must not take the protection off. `edited` holds channels and message ids."""
    for stored in records.load_all(workspace) if edited else ():
        channel, message = stored.correction.channel, stored.correction.message
        if stored.marked and message is not None and (channel, message) in edited:
            mark(workspace, stored, versions(workspace, channel, message))


def _marked(clause: Clause, category: str | None) -> Clause:
    if category is None:
        # The category of a clause that looked harmless is only a guess.
        category = clause.category if is_personal(clause) else "other"
    is_built_in = category in CATEGORIES
    return replace(
        clause,
        personal=max(clause.personal, _BELIEF),
        practical=0.0,
        risk=1.0,
        category=category if is_built_in else clause.category,
        custom=clause.custom if is_built_in else tuple(dict.fromkeys((category, *clause.custom))),
    )


def _is_confided(clause: Clause) -> bool:
    return clause.terms is not None and clause.terms.confidence


def _rating(one: Clause) -> Rating:
    return Rating(
        one.start, one.personal, one.practical, one.risk, one.category, one.custom, _is_confided(one)
    )


def _restored(clause: Clause, before: Rating) -> Clause:
    # A "keep that to yourself" that came while it was marked must outlast the mark.
    risk = clause.risk if _is_confided(clause) and not before.is_confided else before.risk
    return replace(
        clause,
        personal=before.personal,
        practical=before.practical,
        risk=risk,
        category=before.category,
        custom=before.custom,
    )
