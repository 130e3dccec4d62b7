"""Checks the guard's own parts: policies, the ledger, the upstream and waiting events."""

import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import httpx

from guard.chat.spool import SUFFIX
from guard.core.errors import GuardError, InvalidInput
from guard.doctor.diagnosis import Diagnosis, listed
from guard.ledger.backup import verify
from guard.ledger.ledger import Ledger
from guard.ledger.store import Store
from guard.policy.files import read_folder
from guard.policy.lint import warnings_in
from guard.policy.loading import load_files
from guard.server.settings import Settings

_SECONDS = 10


def policies(folder: Path | None) -> Diagnosis:
    if folder is None:
        return Diagnosis("ok", "policies", "the presets are in force")
    try:
        loaded = load_files(read_folder(folder))
    except GuardError as error:
        return Diagnosis(
            "fail", "policies", str(error), "correct the files: the guard will not start with them"
        )
    if warnings := list(map(str, warnings_in(loaded))):
        return Diagnosis("warn", "policies", "\n".join(warnings), "correct or remove what can never apply")
    return Diagnosis("ok", "policies", f"revision {loaded.policies.revision} loads")


def ledger(settings: Settings) -> Iterator[Diagnosis]:
    try:
        store = Store.open(settings.data_dir, settings.database, settings.key, create=False)
        with closing(store.database):
            records = sum(sum(kinds.values()) for kinds in verify(store).values())
            unknown = list(_without_readers(store))
    except InvalidInput as error:
        is_new = "no ledger" in str(error)
        fix = "before a first start this is expected; otherwise give the --data-dir or --database in use"
        yield Diagnosis(
            "warn" if is_new else "fail", "ledger", str(error), fix if is_new else "correct that setting"
        )
        return
    except GuardError as error:
        yield Diagnosis("fail", "ledger", str(error), "check GUARD_KEY and the database, or restore a backup")
        return
    yield Diagnosis("ok", "ledger", f"all {records} records open")
    if unknown:
        found = f"the ledger has no members for {listed(unknown)}, so replies there count as read by anyone"
        yield Diagnosis(
            "warn", "rosters", found, "add the bot to them, or send `channel` events with `members`"
        )
    else:
        yield Diagnosis("ok", "rosters", "every channel in the ledger has members")


def journal(folder: Path) -> Iterator[Diagnosis]:
    if waiting := len(list(folder.glob(f"*{SUFFIX}"))):
        found = f"{folder} holds {waiting} files of events that have not reached the guard"
        yield Diagnosis(
            "warn", "journal", found, "start the guard and the bot, with the key that the bot had"
        )


def upstream(settings: Settings) -> Iterator[Diagnosis]:
    if settings.upstream is None and settings.anthropic_upstream is None:
        yield Diagnosis("warn", "upstream", "none is set, so model calls are refused", "give --upstream URL")
    if settings.upstream:
        key = os.environ.get("OPENAI_API_KEY")
        headers = {"authorization": f"Bearer {key}"} if key else {}
        yield _provider(settings.upstream, headers, "OPENAI_API_KEY", settings)
    if settings.anthropic_upstream:
        headers = {"anthropic-version": "2023-06-01", "x-api-key": os.environ.get("ANTHROPIC_API_KEY", "")}
        url = settings.anthropic_upstream.removesuffix("/v1") + "/v1"
        yield _provider(url, headers, "ANTHROPIC_API_KEY", settings)


def running_guard(url: str, settings: Settings) -> Diagnosis:
    headers = {"X-Guard-Key": settings.api_key} if settings.api_key else {}
    try:
        with httpx.Client(base_url=url, headers=headers, timeout=_SECONDS, trust_env=False) as http:
            ready, keyed = http.get("/readyz").status_code, http.get("/metrics").status_code
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return Diagnosis("fail", "guard", f"no answer ({type(error).__name__})", "start it, or correct --url")
    if ready != httpx.codes.OK:
        return Diagnosis(
            "fail", "guard", f"/readyz answered {ready}", "check --url, and the guard's database"
        )
    if keyed != httpx.codes.OK:
        return Diagnosis(
            "fail", "guard", "it refused the key", "set GUARD_API_KEY to the one that it runs with"
        )
    return Diagnosis("ok", "guard", "it is ready, and takes the key")


def _provider(url: str, headers: dict[str, str], variable: str, settings: Settings) -> Diagnosis:
    try:
        answer = httpx.get(
            f"{url}/models", headers=headers, timeout=_SECONDS, proxy=settings.upstream_proxy, trust_env=False
        )
    except (httpx.HTTPError, UnicodeError) as error:
        found = f"{url} cannot be reached ({type(error).__name__})"
        return Diagnosis("fail", "upstream", found, "correct the URL, or set GUARD_UPSTREAM_PROXY")
    found = f"{url}/models answered {answer.status_code}"
    if answer.status_code in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
        if os.environ.get(variable):
            return Diagnosis("fail", "upstream", found, f"the provider refuses {variable}: replace it")
        return Diagnosis("warn", "upstream", found, f"set {variable} to test the bot's key too")
    if not answer.is_success:
        fix = "give the base URL that an SDK would take, which usually ends in /v1"
        return Diagnosis("fail" if answer.is_server_error else "warn", "upstream", found, fix)
    return Diagnosis("ok", "upstream", found)


def _without_readers(store: Store) -> Iterator[str]:
    opened = Ledger(store)
    for workspace in store.workspaces():
        with opened.reading(workspace) as view:
            # The guard's own channel for "anyone" has no members by design.
            empty = [
                one for one in view.channels.values() if not one.members and not one.id.startswith("guard:")
            ]
        prefix = "" if workspace == "default" else f"{workspace}/"
        yield from (prefix + (f"#{one.name}" if one.name else one.id) for one in empty)
