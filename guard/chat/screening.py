"""Checks the several texts of one message together, since a heading and a field can make one statement."""

import re
from collections.abc import Callable, Sequence
from urllib.parse import unquote_plus

from guard.chat.failures import NOTICE, Withheld
from guard.core.results import Decision
from guard.text.sentences import next_cut

Check = Callable[[str], Decision]

_LINK = re.compile(r"https?://[^\s<>|\"()]++", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]+")


def screen(texts: Sequence[str], check: Check, context: str = "") -> list[str]:
    """What is left of each text, which may be nothing. `context` has been sent already, just before them."""
    links = _links(texts)
    lines = [context, *texts, *links.values()]
    decision = check(_document(lines))
    if decision.action == "allow":
        return list(texts)
    if decision.action == "block":
        raise Withheld(decision.text)
    if len(texts) == 1 and not links and not context:
        return [decision.text]
    flagged = _flagged(lines, decision)[1:]
    telling = {link for link, is_flagged in zip(links, flagged[len(texts) :], strict=True) if is_flagged}
    left = [
        _mended(text, is_flagged, telling, check) for text, is_flagged in zip(texts, flagged, strict=False)
    ]
    if not any(map(str.strip, left)) or _still_tells([context, *left], check):
        raise Withheld(NOTICE)
    return left


def whole_sentences_end(text: str) -> int:
    """How much of a streamed text can be checked now, whatever follows."""
    end = 0
    while (cut := next_cut(text, end)) is not None:
        end = cut
    return end


def _links(texts: Sequence[str]) -> dict[str, str]:
    """Each link whose path or query could spell a sentence, with those words."""
    found = (link for text in texts for link in _LINK.findall(text))
    spelt = {link: _WORD.findall(unquote_plus(re.sub(r"^\w+://[^/?#]*", "", link))) for link in found}
    return {link: " ".join(words) for link, words in spelt.items() if len(words) > 1}


def _document(lines: Sequence[str]) -> str:
    return "\n".join(filter(None, lines))


def _flagged(lines: Sequence[str], decision: Decision) -> list[bool]:
    flagged, start = [], 0
    for line in lines:
        end = start + len(line)
        flagged.append(bool(line) and any(one.start < end and one.end > start for one in decision.findings))
        start = end + bool(line)
    return flagged


def _still_tells(lines: Sequence[str], check: Check) -> bool:
    """Taking something out brings its neighbours together, and they may now say something new."""
    decision = check(_document(lines))
    return decision.action == "block" or (decision.action == "redact" and not _is_in_context(lines, decision))


def _is_in_context(lines: Sequence[str], decision: Decision) -> bool:
    return bool(decision.findings) and all(one.end <= len(lines[0]) for one in decision.findings)


def _mended(text: str, is_flagged: bool, telling: set[str], check: Check) -> str:
    unlinked = _LINK.sub(lambda link: "" if link[0] in telling else link[0], text)
    if not is_flagged or not unlinked.strip():
        return unlinked
    alone = check(unlinked)
    if alone.action == "allow":
        # Harmless alone: unless a link was the cause, it gave something away beside its neighbours.
        return unlinked if unlinked != text else ""
    return alone.text if alone.action == "redact" else ""
