"""What the rights operations answer. Times are Unix seconds."""

from dataclasses import dataclass, field
from typing import Literal

# withdrawn: the words were deleted before everyone had answered. revoked: consent was taken back.
Status = Literal["open", "allowed", "declined", "withdrawn", "revoked"]


@dataclass(frozen=True, slots=True)
class Consent:
    """One owner's grant. A disclosure with two owners needs one from each."""

    id: str
    disclosure: str
    # None when the admin gave it, in place of a subject who could not be asked.
    by: str | None
    people: tuple[str, ...]
    channel: str | None
    at: float
    expires: float | None


@dataclass(frozen=True, slots=True)
class Disclosure:
    """The part of one message that is about the same people."""

    id: str
    message: str
    channel: str
    speaker: str
    at: float
    category: str
    subjects: tuple[str, ...]
    personal: bool
    # None once it is deleted.
    text: str | None = field(repr=False)
    grants: tuple[Consent, ...] = ()


@dataclass(frozen=True, slots=True)
class Correction:
    """Someone's word that the guard was wrong."""

    id: str
    verdict: Literal["harmless", "personal"]
    at: float
    # The owner who made it. For an admin's it is None, and `admin` has their name if they signed in with one.
    by: str | None
    admin: str
    # The decision's channel, or else the message's.
    channel: str
    # Whom the words are about, and who said them.
    people: tuple[str, ...]
    category: str | None = None
    decision: str | None = None
    findings: tuple[int, ...] = ()
    message: str | None = None


@dataclass(frozen=True, slots=True)
class Withheld:
    finding: int
    # None once the words have expired or been erased.
    text: str | None = field(repr=False)


@dataclass(frozen=True, slots=True)
class ConsentRequest:
    id: str
    disclosure: str
    status: Status
    # Who to contact, privately: the owners who have yet to answer. Each of them could read `text`.
    owners: tuple[str, ...]
    # Whether it waits for the admin too, because an owner must not be asked.
    needs_admin: bool
    # Where it would be repeated, and to whom. `public` adds every full member of the workspace.
    channel: str
    audience: tuple[str, ...]
    public: bool
    shared_in: str
    category: str
    opened: float
    # The words that would be released. None when there is no owner left to show them to.
    text: str | None = field(repr=False)
