"""Checks a Teams app: its credentials, and what its manifest asks for."""

import json
import os
import zipfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import httpx

from guard.chat.teams.manifest import PERMISSIONS
from guard.doctor.diagnosis import Diagnosis

_VARIABLES = ("CLIENT_ID", "CLIENT_SECRET", "TENANT_ID")
_SCOPE = "https://api.botframework.com/.default"


def examine(login_url: str, manifest_file: Path | None) -> Iterator[Diagnosis]:
    yield _token(login_url)
    if manifest_file is None:
        yield Diagnosis("warn", "permissions", "not checked", "give the app package with --manifest")
    else:
        yield _permissions(manifest_file)


def _token(login_url: str) -> Diagnosis:
    if unset := [name for name in _VARIABLES if not os.environ.get(name)]:
        return Diagnosis(
            "fail", "token", f"{', '.join(unset)} not set", "copy them from the app registration"
        )
    client, secret, tenant = (os.environ[name] for name in _VARIABLES)
    form = {"grant_type": "client_credentials", "client_id": client, "client_secret": secret, "scope": _SCOPE}
    try:
        answer = httpx.post(f"{login_url.rstrip('/')}/{quote(tenant, safe='')}/oauth2/v2.0/token", data=form)
        refusal = None if answer.is_success else str(answer.json().get("error"))[:60]
    except (httpx.HTTPError, ValueError) as error:
        found = f"Microsoft's sign-in cannot be reached ({type(error).__name__})"
        return Diagnosis("fail", "token", found, "check the network and HTTPS_PROXY")
    if refusal:
        fix = (
            "check CLIENT_ID and TENANT_ID, and that CLIENT_SECRET is the secret's value and has not expired"
        )
        return Diagnosis("fail", "token", f"Microsoft refused the credentials: {refusal}", fix)
    return Diagnosis("ok", "token", "Microsoft takes the bot's credentials")


def _permissions(file: Path) -> Diagnosis:
    try:
        is_package = zipfile.is_zipfile(file)
        manifest = json.loads((zipfile.Path(file, "manifest.json") if is_package else file).read_bytes())
        asked = manifest.get("authorization", {}).get("permissions", {}).get("resourceSpecific", ())
        missing = sorted(set(PERMISSIONS) - {one["name"] for one in asked})
        if not any(bot.get("supportsTargetedMessages") for bot in manifest["bots"]):
            missing.append("supportsTargetedMessages")
    except (OSError, ValueError, KeyError, TypeError, AttributeError, zipfile.BadZipFile):
        found = f"{file} is not a Teams bot's package or manifest"
        return Diagnosis("fail", "permissions", found, "give the ZIP that you uploaded, or its manifest.json")
    if missing:
        fix = "add them to the manifest, and install the app again in each team and chat"
        return Diagnosis("fail", "permissions", f"missing: {', '.join(missing)}", fix)
    return Diagnosis("ok", "permissions", "the manifest asks for all that the guard needs")
