"""Edits one policy: a draft is checked, and only the text that was checked can be published."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from pydantic import TypeAdapter
from starlette.responses import Response

from guard.authoring import impact
from guard.core.errors import InvalidInput
from guard.core.messages import CATEGORIES
from guard.core.resources import shipped
from guard.policy.binding import PRESETS
from guard.policy.document import LARGEST_FILE, decoded
from guard.policy.files import name_of, read_folder
from guard.server.console import policy_form
from guard.server.console.policies import differences
from guard.server.console.policy_check import Report, check
from guard.server.console.visit import HEADERS, Visit, redirect

_NEW_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,59}")
_OVERTAKEN = (
    "Someone has published a change to this policy since you began. "
    "Your draft is now compared with theirs: publishing would replace it."
)


@dataclass(frozen=True, slots=True)
class Draft:
    # None to remove the policy.
    text: str | None
    # The text in force when the draft was last checked or begun.
    base: str | None
    report: Report | None = None
    notice: str = ""


_DRAFT = TypeAdapter(Draft)


def show(visit: Visit) -> Response:
    name = _name(visit)
    current = _text_in(_files(visit), name)
    saved = visit.draft(f"policy.{name}", _DRAFT)
    draft = saved or _fresh(name, current)
    form = policy_form.fields_of(draft.text or "")
    policies = visit.inspector.policies
    return visit.page(
        "policy",
        name=name,
        draft=draft,
        has_draft=saved is not None,
        is_own=current is not None,
        is_preset=name in PRESETS,
        form=form if visit.field("view") != "yaml" else None,
        can_use_form=form is not None,
        changes=differences(_fresh(name, current).text or "", draft.text or ""),
        others=sorted(one for one in policies.policies if one != name or one in PRESETS),
        categories=sorted({*CATEGORIES, *policies.categories}),
        names=visit.directory(),
        most=impact.DECISIONS,
    )


def act(visit: Visit) -> Response:
    name, action, view = _name(visit), visit.field("do"), visit.field("view")
    page, publications = f"policy.{name}", visit.context.guard.publications
    latest = publications.latest()
    files = _files(visit)
    current = _text_in(files, name)
    before = visit.draft(page, _DRAFT) or _fresh(name, current)
    text = _edited(visit, before)
    if action == "download":
        headers = HEADERS | {"content-disposition": f"attachment; filename*=UTF-8''{quote(name)}.yaml"}
        return Response(text, headers=headers, media_type="application/yaml")
    draft: Draft | None = replace(before, text=text, report=before.report if text == before.text else None)
    if action in ("check", "remove", "publish"):
        files = {file: content for file, content in files.items() if name_of(file) != name}
        files |= {} if text is None else {f"{name}.yaml": text.encode()}
        report = check(files, name, visit.context.settings.policies, visit.context.guard, visit.workspace)
        draft = Draft(text, current, report, _OVERTAKEN if current != before.base else "")
        was_checked = before.report is not None and text == before.text and not draft.notice
        if action == "publish" and was_checked and report.passes:
            texts = {name_of(file): content.decode() for file, content in files.items()}
            change = f"{'Removed' if text is None else 'Added' if current is None else 'Changed'} {name}"
            publications.publish(texts, change, after=latest.number, admin=visit.admin.name)
            visit.save_draft(page, _DRAFT, None)
            return redirect(visit.link("policies", done="published"))
        if action == "publish" and not draft.notice:
            draft = replace(draft, notice="Not published yet: this is the check of your latest changes.")
    visit.save_draft(page, _DRAFT, None if action == "discard" else draft)
    link = visit.link("policy", name=name, view=action if action in ("form", "yaml") else view)
    return redirect(link + "#report" * (action in ("check", "remove", "publish")))


def _name(visit: Visit) -> str:
    name = visit.field("name").casefold()
    if name not in visit.inspector.policies.policies:
        name = "-".join(name.split())
        if not _NEW_NAME.fullmatch(name):
            raise InvalidInput("name the policy with letters, digits and hyphens, such as people-ops")
    return name


def _edited(visit: Visit, draft: Draft) -> str | None:
    if visit.field("do") == "remove" or (draft.text is None and not visit.field("view")):
        return None
    if visit.field("view") == "yaml":
        text = visit.fields.get("text", "").replace("\r\n", "\n")
    else:
        text = policy_form.with_fields(draft.text or "", visit.fields)
    if len(text) > LARGEST_FILE:
        raise InvalidInput(f"a policy may hold {LARGEST_FILE // 1024} KiB", code="too_large")
    return text


def _files(visit: Visit) -> dict[str, bytes]:
    """The policies as they were written, by file name."""
    publications, folder = visit.context.guard.publications, visit.context.settings.policies
    if publications.has_files:
        return {Path(file).name: content for file, content in (read_folder(folder) if folder else {}).items()}
    return {f"{name}.yaml": text.encode() for name, text in publications.latest().texts.items()}


def _text_in(files: dict[str, bytes], name: str) -> str | None:
    texts = (decoded(file, content) for file, content in files.items() if name_of(file) == name)
    return next((text.replace("\r\n", "\n") for text in texts), None)


def _fresh(name: str, current: str | None) -> Draft:
    if current is None and name in PRESETS:
        return Draft(shipped(f"policies/{name}.yaml").read_text(encoding="utf-8"), None)
    return Draft(current or "", current)
