"""Fields of a person's record that are personal by their name, whatever they hold: "salary: 91000"."""

import re
from dataclasses import replace

from guard.core.beliefs import CLAIM, DOUBT
from guard.core.messages import Message
from guard.text.spans import touched

_FIELDS = {
    "financial": r"salary|wages?|compensation|base pay|pay rate|bonus|income|iban|bank account|credit score",
    "contact": r"address|phone|mobile|telephone|personal e?mail|emergency contact|post ?code|zip ?code",
    "identifier": r"dob|date of birth|birth ?date|ssn|social security|national id|passport|tax id",
    "health": r"diagnos[ei]s|medical|medications?|allergies|disability|hospital|sick|leave reason",
    "performance": r"performance|disciplinary",
    "family": r"marital status|spouse|dependa?e?nts",
    "religion": r"religion",
    "sexuality_gender": r"sexual orientation",
    "immigration": r"visa status|citizenship",
    "other": r"ethnicity",
}
_PERSONAL_FIELD = re.compile(
    "|".join(rf"\b(?P<{category}>{names})\b" for category, names in _FIELDS.items()), re.IGNORECASE
)
_LINE = re.compile(r"^(?P<label>[^:\n]{1,300}):[ \t]*\S.*", re.MULTILINE)
_NAME_LINE = re.compile(r"^\W*(name|employee|customer|patient)\W*:", re.IGNORECASE | re.MULTILINE)
_LONGEST_FIELD_NAME = 6


def by_field(message: Message) -> Message:
    """Judges each `name: value` line on its own, and by its name too: a bare number says little."""
    text, clauses = message.text or "", list(message.clauses)
    is_about_someone = bool(message.mentions or _NAME_LINE.search(text))
    for line in _LINE.finditer(text):
        owner, _, name = line["label"].replace("_", " ").rpartition("'s ")
        if len(name.split()) > _LONGEST_FIELD_NAME:
            continue
        field = _PERSONAL_FIELD.search(name) if owner or is_about_someone else None
        inside = touched(message.clauses, line.start(), line.end())
        is_plain = all(clauses[at].personal < DOUBT and not clauses[at].terms for at in inside)
        for at in inside:
            clause = clauses[at]
            if field:
                subjects = clause.subjects or message.mentions[:1]
                clause = replace(
                    clause, personal=1.0, risk=1.0, category=str(field.lastgroup), subjects=subjects
                )
            elif _NAME_LINE.match(f"{name}:") and not clause.terms and clause.personal < CLAIM:
                clause = replace(clause, personal=0.0, risk=0.0)
            elif is_plain and not clause.unreadable:
                clause = replace(clause, risk=clause.personal)
            clauses[at] = clause
    return replace(message, clauses=tuple(clauses))
