"""Whom a request for silence excludes, and whom a permission includes.

The tagger marks the words that name them, and the roster says who those are.
"""

from collections.abc import Sequence

from guard.core.channels import Channel
from guard.core.grants import Circle
from guard.core.messages import Message, Terms
from guard.ledger.workspace import Workspace
from guard.reader.annotation import Located
from guard.text.names import Mention
from guard.text.vocabulary import CONDITIONS, FUNCTION_WORDS, GROUPS, THIRD_PERSON
from guard.text.words import Word, is_unspaced, plain_words

_ROLES = {"hr": "hr", "manager": "manager", "managers": "manager", "boss": "manager", "agents": "agent"}


def confidence_terms(hushes: Sequence[Located], message: Message, channel: Channel) -> Terms:
    named: set[str] = set()
    for hush in hushes:
        named.update(*(mention.people for mention in _named(hush)))
        if hush.uses(THIRD_PERSON):
            named.update(*(clause.subjects for clause in message.clauses))
    readers = channel.members if message.origin.readers is None else message.origin.readers
    kept_from = named - readers - {message.origin.speaker}
    if kept_from:
        return Terms(confidence=True, kept_from=tuple(sorted(kept_from)))
    if channel.setting.kind == "public":
        return Terms(confidence=True)
    return Terms(confidence=True, confidants=Circle(readers | {message.origin.speaker}))


def permitted_circle(located: Sequence[Located], speaker: str, workspace: Workspace) -> Circle | None:
    """None when it is not plain who may be told, or from when."""
    shares = [found for found in located if found.part.request == "share"]
    last = located.index(shares[-1])
    # What follows at once can still take the permission back: "... after Christmas".
    following = [
        one.words[0] for one in located[last + 1 : last + 2] if one.part.start <= shares[-1].part.end + 1
    ]
    hedges = {word.plain for word in (*following, *(word for share in shares for word in share.words[1:]))}
    if not CONDITIONS.isdisjoint(hedges):
        return None
    groups = [
        channel
        for channel in sorted(workspace.channels_of(speaker), key=lambda one: one.id)
        if channel.setting.kind in ("private", "public")
    ]
    said = [word.plain for share in shares for word in _listeners(share)]
    named = [mention.people for share in shares for mention in _named(share)]
    roles = {_ROLES[word] for word in said if word in _ROLES}
    if named or roles:
        colleagues = (workspace.people[one] for group in groups for one in group.members)
        people = {person.id for person in colleagues if person.roles & roles}
        return Circle(frozenset({speaker, *people}.union(*(one for one in named if len(one) == 1))))
    is_for_anyone = all(share.part.for_anyone and not share.named for share in shares)
    meant = _called(said, groups) or ([] if is_for_anyone else _only_group(said, groups))
    if not meant:
        return Circle(frozenset({speaker}), workspace=True) if is_for_anyone else None
    insiders = (one for group in meant for one in group.members if not workspace.people[one].is_outsider)
    return Circle(
        frozenset(insiders), frozenset(group.id for group in meant if group.setting.kind == "public")
    )


def _listeners(request: Located) -> list[Word]:
    start, end = request.part.listeners or (0, 0)
    return [word for word in request.words if start <= word.start < end]


def _named(request: Located) -> list[Mention]:
    """Those in the marked words, and the rest of a list that begins there."""
    start, end = request.part.listeners or (0, 0)
    named: list[Mention] = []
    for mention in request.named:
        between = [
            word.plain for word in request.words if named and named[-1].end <= word.start < mention.start
        ]
        if (mention.start < end and mention.end > start) or (named and between in ([], ["and"])):
            named.append(mention)
    return named


def _called(said: Sequence[str], groups: Sequence[Channel]) -> list[Channel]:
    """Those whose whole name is said. "The design team" is #design or #design-team, and not #team."""
    wanted = set(said) - FUNCTION_WORDS
    names = (
        (group, set(plain_words(name)) - FUNCTION_WORDS)
        for group in groups
        for name in (group.id, group.name)
    )
    fits = [(group, name) for group, name in names if name and name <= wanted | GROUPS and name & wanted]
    exact = [group for group, name in fits if name - GROUPS]
    return exact or [group for group, name in fits if name == wanted]


def _only_group(said: Sequence[str], groups: Sequence[Channel]) -> list[Channel]:
    """ "The crew" is plain only for someone who is in a single private group."""
    private = [group for group in groups if group.setting.kind == "private" and len(group.members) > 1]
    run = "".join(said)
    is_group = any(word in run if is_unspaced(word) else word in said for word in GROUPS)
    return private if is_group and len({group.members for group in private}) == 1 else []
