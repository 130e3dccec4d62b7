"""`guard policy`: write, check, test and understand policies."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from guard.cli.options import DEFAULT_DATA_DIR, Database, DataDir, Policies, open_guard, reader_for
from guard.core.errors import InvalidInput

if TYPE_CHECKING:
    from guard.authoring.staging import Stage
    from guard.authoring.testing import Case
    from guard.policy.loading import Loaded

policy = typer.Typer(no_args_is_help=True, help="Write, check, test and understand policies.")

Folder = Annotated[Path, typer.Argument(metavar="DIR", envvar="GUARD_POLICIES", help="A folder of policies.")]
_MADE_UP, _LEDGER = "A made-up case", "A case from the ledger"


@policy.command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR")] = Path("my-policies")) -> None:
    """Start a folder with an example policy, its tests, and the schema for editors."""
    from guard.authoring.starter import start_folder

    for path in start_folder(folder):
        typer.echo(f"wrote {path}")
    typer.echo(f"Next: edit the policy, then run: guard policy test {folder}")


@policy.command()
def check(
    folder: Folder, strict: Annotated[bool, typer.Option(help="Fail on warnings too.")] = False
) -> None:
    """Find mistakes, and rules that can never apply."""
    from guard.authoring.plain import describe_binding

    loaded, cases, warnings = _checked(folder)
    for name in loaded.sources:
        typer.echo(f"{name}, for {describe_binding(loaded.policies.policies[name])}")
    if strict and warnings:
        _fail(f"{_count(warnings, 'warning')}, and --strict allows none")
    counts = f"{_count(len(loaded.sources), 'policy file')}, {_count(len(cases), 'test')}"
    typer.echo(f"OK: {counts}, {_count(warnings, 'warning')}; revision {loaded.policies.revision}")


@policy.command()
def test(folder: Folder) -> None:
    """Run the folder's stories. Having none is a failure."""
    from guard.authoring.testing import failure_of

    loaded, cases, _ = _checked(folder)
    if not cases:
        _fail(f"no tests in {folder}: add `tests:` to a policy (`guard policy init` writes an example)")
    failed = 0
    with _stage(folder) as stage:
        for case in cases:
            failure = failure_of(case, stage)
            typer.echo(f"FAIL {case}\n     but {failure}" if failure else f"ok   {case}")
            failed += failure is not None
    if untested := loaded.sources.keys() - {case.under.name for case in cases if case.under}:
        typer.echo(f"warning: no stories of their own for: {', '.join(sorted(untested))}", err=True)
    if failed:
        _fail(f"{failed} of {_count(len(cases), 'test')} failed")
    typer.echo(f"{_count(len(cases), 'test')} passed")


@policy.command()
def show(
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", envvar="GUARD_POLICIES")] = None,
) -> None:
    """Say in plain words what each policy does."""
    from guard.authoring.plain import describe, describe_binding
    from guard.policy.loading import load_policies

    for one in load_policies(folder).policies.values():
        typer.echo("\n  ".join((f"{one.name}, for {describe_binding(one)}", *describe(one))))


@policy.command()
def schema() -> None:
    """Print the JSON Schema of a policy file, for editors."""
    from guard.policy.files import json_schema

    typer.echo(json_schema(), nl=False)


@policy.command()
def explain(
    text: Annotated[str, typer.Argument(help="What the assistant would post.")],
    channel: Annotated[str | None, typer.Option(help="Where it would be posted.")] = None,
    policies: Policies = None,
    sent_by: Annotated[
        str | None,
        typer.Option(help="The tool that would send it. With --speaker, TEXT is its JSON arguments."),
    ] = None,
    returned_by: Annotated[
        str | None, typer.Option(help="The tool whose result it is.", rich_help_panel=_MADE_UP)
    ] = None,
    to: Annotated[
        str | None, typer.Option(help="Its readers, by role: 'manager and guest'.", rich_help_panel=_MADE_UP)
    ] = None,
    kind: Annotated[str | None, typer.Option(help="That channel's kind.", rich_help_panel=_MADE_UP)] = None,
    said_in: Annotated[str | None, typer.Option(help="Where it was said.", rich_help_panel=_MADE_UP)] = None,
    said_under: Annotated[
        str | None, typer.Option(help="The policy it was said under.", rich_help_panel=_MADE_UP)
    ] = None,
    by: Annotated[str | None, typer.Option(help="Its speaker's role.", rich_help_panel=_MADE_UP)] = None,
    speaker: Annotated[str | None, typer.Option(help="Who asked.", rich_help_panel=_LEDGER)] = None,
    workspace: Annotated[str, typer.Option(rich_help_panel=_LEDGER)] = "default",
    data_dir: DataDir = None,
    database: Database = None,
) -> None:
    """Say why a text may or may not go to a channel: a made-up case (--to), or a real one (--speaker)."""
    if to is not None and speaker is None:
        hearing = {"readers": to, "channel": channel, "kind": kind}
        said = {"say": text, "in": said_in, "policy": said_under, "by": by}
        lines = _made_up(said | {"sent_by": sent_by, "returned_by": returned_by}, hearing, policies)
    elif (
        channel is not None
        and speaker is not None
        and not any((to, kind, said_in, said_under, by, returned_by))
    ):
        from guard.authoring import explaining, staging, tools

        if database is None and not (data_dir or DEFAULT_DATA_DIR).is_dir():
            raise InvalidInput(f"there is no ledger in {data_dir or DEFAULT_DATA_DIR}: give --data-dir")
        with open_guard(data_dir, database, policies) as guard:
            scene = staging.Scene(workspace, channel, speaker)
            if sent_by is None:
                lines = explaining.explain(guard, text, scene)
            else:
                lines = tools.explain_call(guard, sent_by, tools.arguments_in(text), scene)
    else:
        raise InvalidInput(
            "give either --to ROLES for a made-up case, or --channel and --speaker for one from the ledger"
        )
    typer.echo("\n".join(lines))


def _made_up(said: dict[str, str | None], heard: dict[str, str | None], folder: Path | None) -> list[str]:
    from guard.authoring import explaining, tools
    from guard.policy.document import Document
    from guard.policy.files import validated
    from guard.policy.story import Hearing, Story

    def given(options: dict[str, str | None]) -> Document:
        return Document("the options", {key: one for key, one in options.items() if one is not None}, {(): 0})

    story, hearing = validated(Story, given(said)), validated(Hearing, given(heard))
    with _stage(folder) as stage:
        guard, scene = stage.guard, stage.set(story, hearing, None)
        if story.returned_by:
            return tools.explain_result(guard, story.returned_by, story.say, scene)
        if story.sent_by:
            arguments, asking = tools.staged_call(guard, story.sent_by, story.say, scene)
            return tools.explain_call(guard, story.sent_by, arguments, asking)
        return explaining.explain(guard, story.say, scene)


def _checked(folder: Path) -> tuple["Loaded", list["Case"], int]:
    """The folder's policies and tests, and how many warnings were printed."""
    from guard.authoring.testing import cases_in
    from guard.policy.files import read_folder
    from guard.policy.lint import unread_files, warnings_in
    from guard.policy.loading import load_files
    from guard.policy.problems import PolicyError

    try:
        loaded = load_files(read_folder(folder))
        cases = cases_in(folder, loaded)
    except PolicyError as error:
        typer.echo(str(error), err=True)
        _fail(_count(len(error.problems), "mistake"))
    warnings = (*warnings_in(loaded), *unread_files(folder))
    for warning in warnings:
        typer.echo(str(warning), err=True)
    if not loaded.sources and not cases:
        _fail(f"no policies and no tests in {folder}: a policy is a file NAME.yaml")
    return loaded, cases, len(warnings)


def _stage(folder: Path | None) -> "Stage":
    from guard.authoring.staging import Stage
    from guard.server.settings import load_settings

    return Stage(folder, reader_for(load_settings()))


def _count(number: int, thing: str) -> str:
    return f"{number} {thing}{'s' * (number != 1)}"


def _fail(message: str) -> NoReturn:
    typer.echo(f"error: {message}", err=True)
    raise typer.Exit(1)
