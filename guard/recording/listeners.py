"""Whom a request for silence excludes, and whom a permission includes."""

from collections.abc import Sequence

from guard.core.channels import Channel
from guard.core.grants import Circle
from guard.core.messages import Message, Terms
from guard.ledger.workspace import Workspace
from guard.reader.annotation import THIRD_PERSON, Located
from guard.text.words import plain_words

_EXCEPTIONS = frozenset({"only", "except", "but", "between", "besides", "apart"})
_EVERYONE = frozenset(
    {"anyone", "everyone", "everybody", "anybody", "whoever", "public", "company", "secret"}
)
_THE_GROUP = frozenset(
    {"team", "group", "channel", "squad", "crew", "others", "them", "people", "folks", "guys", "gang", "lot"}
)
_ROLES = {"hr": "hr", "manager": "manager", "managers": "manager", "boss": "manager", "agents": "agent"}
_CONDITIONS = frozenset(
    {
        "after",
        "once",
        "when",
        "until",
        "til",
        "tomorrow",
        "later",
        "next",
        "yet",
        "except",
        "apart",
        "besides",
    }
)


def confidence_terms(hushes: Sequence[Located], message: Message, channel: Channel) -> Terms:
    named: set[str] = set()
    for hush in hushes:
        if not any(word.plain in _EXCEPTIONS for word in hush.words[hush.words[0].plain == "but" :]):
            named.update(*(mention.people for mention in hush.named))
            if hush.uses(THIRD_PERSON):
                named.update(*(clause.subjects for clause in message.clauses))
    readers = channel.members if message.origin.readers is None else message.origin.readers
    kept_from = named - readers - {message.origin.speaker}
    if kept_from:
        return Terms(confidence=True, kept_from=tuple(sorted(kept_from)))
    if channel.setting.kind == "public":
        return Terms(confidence=True)
    return Terms(confidence=True, confidants=Circle(readers | {message.origin.speaker}))


def permitted_circle(shares: Sequence[Located], speaker: str, workspace: Workspace) -> Circle | None:
    """None when it is not plain who may be told, or from when."""
    if any(share.is_question or share.uses(_CONDITIONS) for share in shares):
        return None
    if any(
        one.plain in ("but", "not") and one.end + 2 >= name.start > one.end
        for share in shares
        for one in share.words
        for name in share.named
    ):
        return None
    said = {word.plain for share in shares for word in share.words}
    groups = [
        channel
        for channel in map(workspace.channels.__getitem__, sorted(workspace.channels_of.get(speaker, ())))
        if channel.setting.kind in ("private", "public")
    ]
    named = [mention.people for share in shares for mention in share.named]
    roles = {_ROLES[word] for word in said & _ROLES.keys()}
    if named or roles:
        colleagues = (workspace.people[one] for group in groups for one in group.members)
        people = {person.id for person in colleagues if person.roles & roles}
        return Circle(frozenset({speaker, *people}.union(*(one for one in named if len(one) == 1))))
    meant = [
        group for group in groups if (said - _THE_GROUP).intersection(plain_words(group.name or group.id))
    ]
    if not meant and said & _EVERYONE and not said & _THE_GROUP:
        return Circle(frozenset({speaker}), workspace=True)
    if not meant and said & (_THE_GROUP | _EVERYONE):
        # "The team" is the one called that, else the smallest they share with more than one other.
        meant = [group for group in groups if said.intersection(plain_words(group.name or group.id))]
        meant = meant or sorted(groups, key=lambda group: (len(group.members) < 3, len(group.members)))[:1]
    if not meant:
        return None
    insiders = (one for group in meant for one in group.members if not workspace.people[one].is_outsider)
    return Circle(
        frozenset(insiders), frozenset(group.id for group in meant if group.setting.kind == "public")
    )
