"""`guard audit`."""

import sys
from enum import StrEnum
from itertools import islice
from typing import Annotated

import typer

from guard.cli.options import Database, DataDir
from guard.cli.workspace import WorkspaceName, open_workspace


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"


def audit(
    since: Annotated[str, typer.Option(help="A date, a time, or a length of time ago such as 7d.")] = "",
    until: Annotated[str, typer.Option(help="The same. A date includes that day.")] = "",
    channel: Annotated[str, typer.Option(help="Where the reply was bound for.")] = "",
    person: Annotated[
        str, typer.Option(help="Who asked, or whom something withheld was about or from.")
    ] = "",
    stage: Annotated[str, typer.Option(help="prompt, reply or admin.")] = "",
    action: Annotated[str, typer.Option(help="allow, redact, block, withheld (both), or reveal etc.")] = "",
    rule: Annotated[str, typer.Option(help="policy/rule, or a policy's name.")] = "",
    category: Annotated[str, typer.Option(help="The category of something withheld.")] = "",
    decision: Annotated[str, typer.Option(help="An id from X-Guard-Decision.")] = "",
    disclosure: Annotated[str, typer.Option(help="A disclosure's id.")] = "",
    limit: Annotated[int | None, typer.Option(min=1, help="At most this many.")] = None,
    output: Annotated[Format, typer.Option("--format")] = Format.JSONL,
    data_dir: DataDir = None,
    database: Database = None,
    workspace: WorkspaceName = "default",
) -> None:
    """Print the audit trail, newest first. It holds nobody's words."""
    from guard.rights.audit import csv_lines, json_lines, read_filter

    with open_workspace(data_dir, database, workspace) as guard:
        wanted = read_filter(
            guard.inspector.now(), since, until, channel=channel, person=person, stage=stage, action=action,
            rule=rule, category=category, decision=decision, disclosure=disclosure,
        )  # fmt: skip
        write = csv_lines if output is Format.CSV else json_lines
        records = islice(guard.rights.audit(wanted, workspace=workspace), limit)
        sys.stdout.writelines(write(records, guard.rights.directory(workspace=workspace)))
