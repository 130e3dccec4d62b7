"""Filters audit records, and writes them as JSON Lines or CSV."""

import csv
import io
import json
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from guard.core.errors import InvalidInput
from guard.core.results import AuditRecord
from guard.policy.values import seconds, spelt
from guard.rights.directory import Directory

_COLUMNS = (
    "time", "decision", "stage", "action", "shadow", "channel", "speaker", "audience", "reach", "policies",
    "policy_revision", "rules", "categories", "subjects", "disclosures", "channel_name", "asked_by",
    "audience_names", "subject_names", "admin",
)  # fmt: skip
WITHHELD = "withheld"
# As the console prints them.
_PRINTED = {
    "allowed": "allow",
    "redacted": "redact",
    "blocked": "block",
    "operation": "admin",
    "all-withheld": WITHHELD,
    "marked-harmless": "harmless",
    "marked-personal": "personal",
}
_NO_NAMES = Directory()
_OPENS_A_FORMULA = ("=", "+", "-", "@")


@dataclass(frozen=True, slots=True)
class AuditFilter:
    """A record must match every field that is set. Times are Unix seconds."""

    since: float = 0
    until: float = 1e18
    decision: str | None = None
    channel: str | None = None
    # Who asked, whom something withheld was about or from, or whom an admin's operation was for.
    person: str | None = None
    stage: str | None = None
    # `withheld` stands for both `redact` and `block`.
    action: str | None = None
    # `policy/rule`, or just the policy.
    rule: str | None = None
    category: str | None = None
    disclosure: str | None = None

    def matches(self, record: AuditRecord) -> bool:
        found = record.findings
        concerned = record.audience if record.stage == "admin" else ()
        return (
            self.decision in (None, record.id, record.concerns)
            and self.channel in (None, record.channel)
            and self.stage in (None, record.stage)
            and self.action in (None, record.action, *[WITHHELD] * (record.action in ("redact", "block")))
            and (self.category is None or any(one.category == self.category for one in found))
            and (self.disclosure is None or any(one.disclosure == self.disclosure for one in found))
            and (self.rule is None or any(_names_rule(self.rule, one.rule) for one in found))
            and (
                self.person in (None, record.speaker, *concerned)
                or any(self.person in (one.subject, one.shared_by) for one in found)
            )
        )


def _names_rule(given: str, rule: str) -> bool:
    return spelt(given) in (spelt(rule), spelt(rule.partition("/")[0]))


def read_filter(
    now: float, since: str | None = None, until: str | None = None, **exact: str | None
) -> AuditFilter:
    """From text as people type it, where an empty field is not set."""
    given = {name: value for name, value in exact.items() if value}
    for name in given.keys() & {"stage", "action"}:
        word = "-".join(given[name].casefold().split())
        given[name] = _PRINTED.get(word, word)
    if "category" in given:
        given["category"] = spelt(given["category"])
    if given.get("stage") not in (None, "prompt", "reply", "admin"):
        raise InvalidInput("stage must be prompt, reply or admin")
    whole = AuditFilter()
    start = moment(since, now) if since else whole.since
    return AuditFilter(start, moment(until, now, end_of_day=True) if until else whole.until, **given)


def moment(text: str, now: float, *, ahead: bool = False, end_of_day: bool = False) -> float:
    """A date or time, in UTC unless it says otherwise; or a length of time before `now`, or `ahead` of it."""
    try:
        return now + seconds(text) * (1 if ahead else -1)
    except ValueError:
        pass
    try:
        at = datetime.fromisoformat(text.strip())
        if end_of_day and len(text.strip()) <= len("2030-01-31"):
            at += timedelta(days=1, microseconds=-1)
        return at.replace(tzinfo=at.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        raise InvalidInput("write a time as 2030-01-31 or 2030-01-31T09:00, or a length such as 7d") from None


def timestamp(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def as_json(record: AuditRecord, names: Directory = _NO_NAMES) -> dict[str, Any]:
    document = {"time": timestamp(record.at), **asdict(record)}
    for finding in document["findings"]:
        del finding["likeness"], finding["excerpt"]
    people = (
        record.speaker,
        *record.audience,
        *(one for f in record.findings for one in (f.subject, f.shared_by)),
    )
    channels = (record.channel, *(one.shared_in for one in record.findings))
    return document | {
        "asked_by": _asker(record, names) or None,
        "names": {
            "people": {one: names.people[one] for one in people if one and one in names.people},
            "channels": {one: names.channels[one] for one in channels if one and one in names.channels},
        },
    }


def json_lines(records: Iterable[AuditRecord], names: Directory = _NO_NAMES) -> Iterator[str]:
    return (json.dumps(as_json(record, names)) + "\n" for record in records)


def csv_lines(records: Iterable[AuditRecord], names: Directory = _NO_NAMES) -> Iterator[str]:
    yield _line(_COLUMNS)
    for one in records:
        found = ((f.rule, f.category, f.subject, f.disclosure) for f in one.findings)
        lists = [_listed(values) for values in zip(*found, strict=True)] or [""] * 4
        outcome = (timestamp(one.at), one.id, one.stage, one.action, str(one.shadow).lower())
        place = (one.channel, one.speaker, _listed(one.audience), one.reach)
        subjects = _listed(f.subject and names.person(f.subject) for f in one.findings)
        readers = _listed(map(names.person, one.audience))
        named = (names.channel(one.channel), _asker(one, names), readers, subjects, one.admin)
        yield _line((*outcome, *place, _listed(one.policies), one.policy_revision, *lists, *named))


def _asker(record: AuditRecord, names: Directory) -> str:
    return "" if record.stage == "admin" else names.person(record.speaker)


def _listed(values: Iterable[str | None]) -> str:
    return " | ".join(dict.fromkeys(filter(None, values)))


def _line(cells: Sequence[str]) -> str:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(map(_inert, cells))
    return line.getvalue()


def _inert(cell: str) -> str:
    """Ids are the users' own text, and a spreadsheet runs a cell that looks like a formula."""
    # Where the list separator is a semicolon, a spreadsheet starts a new cell at each one.
    pieces = "".join(one if one.isprintable() else " " for one in cell).split(";")
    return ";".join(
        f"'{piece}"
        if unicodedata.normalize("NFKC", piece).lstrip(' "').startswith(_OPENS_A_FORMULA)
        else piece
        for piece in pieces
    )
