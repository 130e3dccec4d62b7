"""The terms that a message is filed under.

They are stored, so a change to what is filed here needs a migration that builds the index again.
"""

from dataclasses import dataclass, field

from guard.core.beliefs import DOUBT, LIKELY, SLIGHT_RISK
from guard.core.messages import Clause, Message
from guard.ledger.postings import Limit
from guard.ledger.rows import Term

WEEK = 7 * 86_400
# Counts the identifiers that were stored without their openings.
ANY_IDENTIFIER: Term = ("any identifier",)
# Common words and stock phrases keep only their latest uses. Protected text is never dropped by wording.
# The first to say something are its likeliest owners, so no number of repetitions pushes them out.
LIMITS: dict[object, Limit] = {
    "plain stem": Limit(16),
    "plain wording": Limit(8),
    "guarded stem": Limit(64, first=16),
    "confided stem": Limit(64, first=16),
    "secret stem": Limit(64, first=16),
    "identifier": Limit(64, first=16),
}
_MOST_MENTIONED = 8


@dataclass(frozen=True, slots=True)
class Filing:
    # The lists that it is on, and what it adds to tallies.
    lists: set[Term] = field(default_factory=set)
    tallies: set[tuple[Term, int]] = field(default_factory=set)

    @property
    def terms(self) -> set[Term]:
        return self.lists | {term for term, _ in self.tallies}


def is_guarded(clause: Clause) -> bool:
    return clause.risk >= SLIGHT_RISK or bool(clause.custom)


def is_second_hand(message: Message) -> bool:
    return message.source in ("reply", "relayed") or any(clause.copied for clause in message.clauses)


def has_content(message: Message) -> bool:
    # The version before an edit has lost its words, but not their embeddings.
    return message.text is not None or any(clause.vector for clause in message.clauses)


def filing_of(message: Message | None) -> Filing:
    filing = Filing()
    if message is not None:
        _for_tracing(message, filing)
        _for_rights(message, filing)
    return filing


def _for_tracing(message: Message, filing: Filing) -> None:
    lists, is_reply = filing.lists, message.source == "reply"
    lists.add(("channel", message.origin.channel))
    _wording(message, any(map(is_guarded, message.clauses)), filing)
    for clause in message.clauses:
        guarded = is_guarded(clause)
        _wording(clause, guarded, filing)
        # The assistant's words would crowd out the messages they restate.
        if not is_reply or clause.personal >= LIKELY:
            kind = "guarded stem" if guarded else "plain stem"
            lists.update((kind, stem) for stem in clause.stems)
        # Only these can be retold by text that looks plain and names nobody, which is most text.
        if (clause.risk >= LIKELY or clause.custom) and not is_reply:
            where = ("confided stem",) if clause.is_confided else ("secret stem", message.origin.channel)
            lists.update((*where, stem) for stem in clause.stems)
        if guarded and clause.identifiers and not is_reply:
            openings: list[Term] = [("identifier opening", one) for one in clause.identifier_openings]
            filing.tallies.update((term, 0) for term in openings or [ANY_IDENTIFIER])
            lists.update(("identifier", one) for one in clause.identifiers)
        # Likely secrets only, since mere doubts would crowd those out.
        if (clause.risk >= DOUBT or clause.custom) and not is_reply:
            lists.update((("secret",), ("secret", message.origin.channel)))
            for person in clause.subjects or (message.origin.speaker, *message.mentions[:_MOST_MENTIONED]):
                lists.update((("subject", person), ("matter", person, clause.category)))


def _wording(text: Message | Clause, guarded: bool, filing: Filing) -> None:
    if text.length:
        filing.tallies.add((("opening", text.opening), text.length))
        filing.lists.add(("guarded wording" if guarded else "plain wording", text.wording))


def _for_rights(message: Message, filing: Filing) -> None:
    lists, origin, clauses = filing.lists, message.origin, message.clauses
    lists.update((("speaker", origin.speaker), ("versions", origin.channel, message.id)))
    lists.update(("named", one) for one in message.mentions)
    lists.update(("named", one) for clause in clauses for one in clause.subjects)
    if message.source == "reply" and len(origin.readers or ()) == 1:
        lists.update(("named", one) for one in origin.readers or ())
    if origin.readers is not None or any(clause.terms for clause in clauses):
        lists.add(("circle",))
    if is_second_hand(message):
        lists.update(("echo", one) for clause in clauses for one in (*clause.stems, *clause.identifiers))
    if has_content(message):
        week = int(max(origin.at, 0) // WEEK)
        lists.add(("week", origin.channel, week))
        filing.tallies.add((("weeks", origin.channel), week))
