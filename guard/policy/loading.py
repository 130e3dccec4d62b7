"""Reads a folder of policy files on top of the presets."""

import hashlib
from pathlib import Path

import yaml

from guard.errors import InvalidInput
from guard.policy.binding import PolicySet
from guard.policy.schema import Policy
from guard.resources import shipped


def load_policies(folder: Path | None = None) -> PolicySet:
    presets = {path.stem: path.read_text() for path in sorted(shipped("policies").glob("*.yaml"))}
    own = {path.stem: path.read_text() for path in sorted(folder.glob("*.yaml"))} if folder else {}
    texts = presets | own
    raw = {name: yaml.safe_load(text) for name, text in texts.items()}

    def resolve(name: str) -> Policy:
        if name not in raw:
            raise InvalidInput(f"unknown policy {name}")
        policy = Policy.model_validate({**raw[name], "name": name})
        if policy.extends is None:
            return policy
        parent = resolve(policy.extends)
        inherited = {
            key: getattr(parent, key)
            for key in ("restricted", "practical", "unattributed", "caution", "notice", "retention")
            if key not in policy.model_fields_set
        }
        return policy.model_copy(update={**inherited, "rules": parent.rules + policy.rules})

    revision = hashlib.sha256(repr(sorted(texts.items())).encode()).hexdigest()[:12]
    unchanged = frozenset(name for name in presets if texts[name] == presets[name])
    return PolicySet({name: resolve(name) for name in texts}, unchanged, revision)
