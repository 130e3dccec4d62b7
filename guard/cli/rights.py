"""`guard rights`. The commands work on the ledger itself, and a running server follows at once."""

import json
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated

import typer

from guard.cli.options import Database, DataDir, Policies
from guard.cli.workspace import WorkspaceName, open_workspace
from guard.core.errors import InvalidInput

if TYPE_CHECKING:
    from guard import Guard

rights = typer.Typer(no_args_is_help=True, help="Consent, export and erasure.")

Person = Annotated[str, typer.Argument(help="A person's id.")]
Owner = Annotated[str, typer.Option("--by", help="The id of the owner whose decision this is.")]
DisclosureId = Annotated[str, typer.Argument(help="An id from `export`, `requests` or `guard audit`.")]
RequestId = Annotated[str, typer.Argument(help="An id from `requests`.")]
Allow = Annotated[bool, typer.Option("--allow/--decline")]
Channel = Annotated[str | None, typer.Option(help="A channel's id.")]
People = Annotated[list[str] | None, typer.Option("--person", help="A listener's id. Repeat it for several.")]
Expires = Annotated[str | None, typer.Option(help="A date, a time, or a length of time such as 30d.")]
Confirmed = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]


@rights.command()
def requests(
    owner: Annotated[str | None, typer.Option(help="Only those that wait for this person.")] = None,
    data_dir: DataDir = None,
    database: Database = None,
    workspace: WorkspaceName = "default",
) -> None:
    """List the open consent requests, without their words."""
    with open_workspace(data_dir, database, workspace) as guard:
        _show([asdict(replace(one, text=None)) for one in guard.rights.requests(owner, workspace=workspace)])


@rights.command()
def answer(
    request: RequestId,
    allow: Allow,
    by: Annotated[str | None, typer.Option(help="The id of the owner whose answer this is.")] = None,
    admin: Annotated[
        bool, typer.Option("--admin", help="Answer for an owner who must not be asked.")
    ] = False,
    expires: Expires = None,
    data_dir: DataDir = None,
    database: Database = None,
    workspace: WorkspaceName = "default",
) -> None:
    """Answer a consent request."""
    if admin == (by is not None):
        raise InvalidInput("say whose answer this is, with either --by PERSON or --admin")
    with open_workspace(data_dir, database, workspace) as guard:
        until = _expiry(guard, expires)
        if by is None:
            answered = guard.rights.review(request, allow, until, workspace=workspace)
        else:
            answered = guard.rights.answer(request, by, allow, until, workspace=workspace)
        _show(asdict(replace(answered, text=None)))


@rights.command()
def grant(
    disclosure: DisclosureId,
    by: Owner,
    channel: Channel = None,
    people: People = None,
    expires: Expires = None,
    data_dir: DataDir = None,
    database: Database = None,
    workspace: WorkspaceName = "default",
) -> None:
    """Let a channel's present readers, or some people, hear a disclosure."""
    with open_workspace(data_dir, database, workspace) as guard:
        until = _expiry(guard, expires)
        consent = guard.rights.grant(
            disclosure, by, channel=channel, people=people, expires=until, workspace=workspace
        )
        _show(asdict(consent))


@rights.command()
def revoke(
    disclosure: DisclosureId,
    by: Owner,
    channel: Channel = None,
    people: People = None,
    data_dir: DataDir = None,
    database: Database = None,
    workspace: WorkspaceName = "default",
) -> None:
    """Take back consent: for a channel, for some people, or else for everyone."""
    with open_workspace(data_dir, database, workspace) as guard:
        _show(
            {
                "revoked": guard.rights.revoke(
                    disclosure, by, channel=channel, people=people, workspace=workspace
                )
            }
        )


@rights.command()
def export(
    person: Person,
    everything: Annotated[
        bool, typer.Option("--everything", help="Include what they could not read. Review it before sending.")
    ] = False,
    data_dir: DataDir = None,
    database: Database = None,
    workspace: WorkspaceName = "default",
) -> None:
    """Print what is held about a person, as JSON."""
    with open_workspace(data_dir, database, workspace) as guard:
        _show(guard.rights.export(person, everything=everything, workspace=workspace))


@rights.command()
def reveal(
    disclosure: DisclosureId,
    data_dir: DataDir = None,
    database: Database = None,
    workspace: WorkspaceName = "default",
) -> None:
    """Print a disclosure's words. This is audited."""
    with open_workspace(data_dir, database, workspace) as guard:
        _show(asdict(guard.rights.reveal(disclosure, workspace=workspace)))


@rights.command()
def erase(
    person: Person,
    yes: Confirmed = False,
    data_dir: DataDir = None,
    database: Database = None,
    workspace: WorkspaceName = "default",
) -> None:
    """Delete the words of every message by or about a person. Their secrets stay protected."""
    _confirm(yes, f"Delete the words of every message by or about {person}?")
    with open_workspace(data_dir, database, workspace) as guard:
        _show({"erased": guard.rights.erase(person, workspace=workspace)})


@rights.command()
def purge(
    person: Person,
    yes: Confirmed = False,
    data_dir: DataDir = None,
    database: Database = None,
    workspace: WorkspaceName = "default",
) -> None:
    """Erase a person with their fingerprints and name. Their secrets are then no longer protected."""
    _confirm(yes, f"If the bot still remembers what {person} said, it will be able to repeat it. Purge?")
    with open_workspace(data_dir, database, workspace) as guard:
        _show({"purged": guard.rights.purge(person, workspace=workspace)})


@rights.command()
def expire(data_dir: DataDir = None, database: Database = None, policies: Policies = None) -> None:
    """Apply the policies' retention to every workspace now, as a running server does by itself."""
    from guard.server.admin_settings import load_admin_settings

    seconds = load_admin_settings().audit_retention
    with open_workspace(data_dir, database, None, policies) as guard:
        if all(one.retention is None for one in guard.inspector.policies.policies.values()):
            typer.echo("No policy sets a retention. Is --policies missing?", err=True)
        names = guard.inspector.workspaces()
        _show({"expired": sum(guard.rights.expire(audit_seconds=seconds, workspace=one) for one in names)})


def _confirm(confirmed: bool, question: str) -> None:
    if not confirmed:
        typer.confirm(f"{question} This cannot be undone.", abort=True, err=True)


def _expiry(guard: "Guard", expires: str | None) -> float | None:
    from guard.rights.audit import moment

    return None if expires is None else moment(expires, guard.inspector.now(), ahead=True)


def _show(result: object) -> None:
    # Escaped to ASCII, so that nobody's words can drive the terminal.
    typer.echo(json.dumps(result, indent=2))
