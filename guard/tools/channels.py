"""The channels that stand for tools. They give results an origin, and calls an audience."""

from collections.abc import Iterable

from guard.core.channels import Channel, Kind, Setting
from guard.ledger.workspace import Workspace

_PREFIX = "tool:"
# The audience of a call that the whole workspace can read.
WHOLE_WORKSPACE = f"{_PREFIX}(workspace)"


def channel_of(tool: str) -> str:
    return _PREFIX + tool


def is_tools(channel: str) -> bool:
    return channel.startswith(_PREFIX)


def with_readers(workspace: Workspace, channel_id: str, kind: Kind, members: Iterable[str]) -> Channel:
    """The channel as it should now be. It is not stored."""
    channel = workspace.channels.get(channel_id) or Channel(channel_id, Setting(kind))
    return channel.with_setting(Setting(kind, policy=channel.setting.policy)).with_members(members)
