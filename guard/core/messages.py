"""What was said: messages, their origin, and their clauses as the reader understood them."""

import zlib
from dataclasses import dataclass, replace
from typing import Literal

from guard.core.grants import Circle
from guard.core.setting import Setting

CATEGORIES = (
    "health", "mental_health", "pregnancy", "sexuality_gender", "religion", "politics", "immigration",
    "legal", "financial", "family", "relationship", "job_move", "performance", "contact", "identifier",
    "location", "credential", "plan", "other",
)  # fmt: skip
# What is told in these is a value, which gives itself away wherever it turns up.
VALUES = ("contact", "identifier", "credential")

# told: a `message` event. asked: a proxied user message that looks typed. relayed: one that may hold
# pasted memory. reply: the assistant's words.
Source = Literal["told", "asked", "relayed", "reply"]


@dataclass(frozen=True, slots=True)
class Origin:
    channel: str
    speaker: str
    epoch: int
    setting: Setting
    at: float
    thread: str | None = None
    # Set when only these people could read it: an ephemeral message, or text since removed.
    readers: frozenset[str] | None = None
    # The epoch in which text was removed from a public channel. A guest who joined later never saw it.
    removed_at: int | None = None
    # The time that its event stated, which unlike `at` may lie ahead.
    stated: float | None = None
    # The times of the edits that led to this text, and of the edit or deletion that removed it.
    edited: tuple[float, ...] = ()
    ended: float | None = None
    # `readers` were taken from the roster, so a late change to that can still narrow them.
    is_from_roster: bool = False

    @property
    def follows_roster(self) -> bool:
        return self.readers is None or self.is_from_roster


@dataclass(frozen=True, slots=True)
class Terms:
    confidence: bool = False
    kept_from: tuple[str, ...] = ()
    # A confidence that names nobody to keep it from is kept from all but these people.
    confidants: Circle | None = None
    permission: Circle | None = None


@dataclass(frozen=True, slots=True)
class Clause:
    """One clause of a message. With enough `risk` it is a disclosure."""

    start: int
    end: int
    # The reader's belief, from the words alone, that the clause is personal, and that it is practical.
    personal: float
    practical: float
    # `personal`, raised by what surrounds the clause. Policies compare this with their caution.
    risk: float
    category: str
    # Several when a name is ambiguous or shared; none when it is about someone unknown.
    subjects: tuple[str, ...]
    # Keyed fingerprints: of the opening words, of all the words, of each content word, of identifiers.
    length: int
    opening: int
    wording: int
    stems: tuple[int, ...]
    identifiers: tuple[int, ...] = ()
    vector: bytes = b""
    terms: Terms | None = None
    # What the clause asks of its listeners.
    request: Literal["hush", "share"] | None = None
    # A guess, a question or a copy of someone else's words: it supports nothing.
    hearsay: bool = False
    copied: bool = False
    unreadable: bool = False
    # The organisation's own categories that it falls in.
    custom: tuple[str, ...] = ()
    # A noun phrase that its sentence cannot do without, so it is replaced rather than dropped.
    phrase: bool = False
    # Fingerprints of the first few characters of its identifiers. Reader 1 kept none.
    identifier_openings: tuple[int, ...] = ()

    @property
    def is_confided(self) -> bool:
        return self.terms is not None and self.terms.confidence


@dataclass(frozen=True, slots=True)
class Rewording:
    """What an assisting model says may be shared of a text, when these spans of it are withheld."""

    text: str
    withheld: tuple[tuple[int, int], ...]


@dataclass(frozen=True, slots=True)
class Message:
    """One version of a message. Without `text` it is a tombstone, which still protects what it said."""

    key: str
    id: str
    origin: Origin
    source: Source
    text: str | None
    clauses: tuple[Clause, ...]
    # Keyed hash of the text, to recognise a retry.
    digest: int
    # Fingerprints of the whole text, as on a clause.
    length: int
    opening: int
    wording: int
    mentions: tuple[str, ...] = ()
    # The order of arrival in the workspace.
    serial: int = 0
    # The reader that produced `clauses`.
    reader: str = ""
    # An assisting model has read it too.
    assisted: bool = False
    rewording: Rewording | None = None

    def disclosure_id(self, clause: Clause) -> str:
        """Clauses of one message about the same people are one disclosure, consented to together."""
        return f"{self.key}-{zlib.crc32(' '.join(clause.subjects).encode()):08x}"

    def owners(self, clause: Clause) -> frozenset[str]:
        speaker = () if self.source == "reply" else (self.origin.speaker,)
        return frozenset((*speaker, *clause.subjects))

    def tombstone(self, origin: Origin, *, keep_meaning: bool = False) -> "Message":
        """The message without its words. `origin` fixes the only readers it will ever have."""
        clauses = self.clauses if keep_meaning else tuple(replace(one, vector=b"") for one in self.clauses)
        return replace(self, text=None, clauses=clauses, origin=origin, rewording=None)
