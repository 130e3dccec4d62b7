"""A first policy for a new folder."""

from pathlib import Path

from guard.core.errors import InvalidInput
from guard.policy.files import SCHEMA_FILE, json_schema, name_of, read_folder

_NAME = "people-ops"
_POLICY = f"""\
# yaml-language-server: $schema={SCHEMA_FILE}
description: Salary talk in people-ops may reach managers, but never a channel with guests.
extends: team
channels: ["#people-ops"]
unattributed: redact
rules:
  - {{name: managers, category: financial, audience_all: manager, action: allow}}
  - {{name: no-guests, category: financial, audience_any: [guest, customer], action: block}}
tests:
  - say: My salary is £62,000 a year.
    allow: [manager]
    withhold: [member, manager and member]
    block: [manager and guest]
"""


def start_folder(folder: Path) -> list[Path]:
    """Writes an example policy and the schema, and returns their paths. No policy is overwritten."""
    if folder.exists() and _NAME in map(name_of, read_folder(folder)):
        raise InvalidInput(f"{folder} already has a policy named {_NAME}, so nothing was written")
    files = {folder / f"{_NAME}.yaml": _POLICY, folder / SCHEMA_FILE: json_schema()}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            path.write_text(content, encoding="utf-8")
    except OSError as error:
        raise InvalidInput(f"cannot write to {folder}: {error.strerror}") from None
    return list(files)
