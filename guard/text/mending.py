"""Cuts spans out of one sentence, so that what is left says nothing that the sentence did not."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from guard.text import stand_ins
from guard.text.antecedents import is_possessive, opening_name, with_antecedent
from guard.text.names import Names
from guard.text.vocabulary import JOINERS
from guard.text.words import UNSPACED, words


class Cut(NamedTuple):
    start: int
    end: int
    # It is to be replaced, not dropped.
    phrase: bool = False

    def within(self, start: int, end: int) -> "Cut":
        """The part of it that falls there, counted from `start`."""
        return Cut(max(self.start, start) - start, min(self.end, end) - start, self.phrase)


# Emoji go with the words beside them: one can tell the whole secret.
_EMOJI = "\u2600-\u27bf\u200d\ufe0f\U0001f000-\U0001faff"
_LIGHT = f"[ \t,;:–—、，；{_EMOJI}-]"
_JOINER = "|".join(sorted(JOINERS - {"then", "after", "also"}))
_PREPOSITION = "to|for|of|about|from|by|that"
_DANGLING = "the|an?|is|are|was|has|have|had|been|s?he|I|I['’]m|s?he['’]s|his|her|my|their"
_OPENING = re.compile(r"\s*(?:[-*•+>#]{1,6}\s+|\d{1,3}[.)]\s+)?")
_TRAILING = re.compile(rf"(?:{_LIGHT}|\b(?:{_JOINER}|due to|because of)\b){{1,12}}$", re.IGNORECASE)
_UNFINISHED = re.compile(rf"(?:{_LIGHT}|\b(?:{_JOINER}|{_PREPOSITION}|{_DANGLING})\b){{1,16}}$", re.I)
_LEADING = re.compile(rf"(?:[-=]>|→|{_LIGHT})*")
_SO = r"(?:and )?so(?! (?:that|far|much|many|long as|few|little)\b)"
_CONSEQUENCE = (
    f"{_SO}|and|but|or|which means(?: that)?|which is why|that['’]s why|meaning|therefore|also"
    "|por eso|así que|donc|então|por isso|quindi|dus"
)
CONSEQUENCE = re.compile(rf"(?:{_CONSEQUENCE})\b,? ?|所以|因此", re.IGNORECASE)
_ATTACHES = re.compile(rf"(?:{_JOINER}|{_PREPOSITION}|citing|if|when|during|in|on|at|via)\b", re.IGNORECASE)
_JOINS = re.compile(rf"(?:{_JOINER}|or)\b|[{UNSPACED}\uac00-\ud7a3]", re.IGNORECASE)
_HAS_SUBJECT = re.compile(
    r"(?i)[@<]|(?:i|im|s?he|we|they|you|it|please|pls|no|don|do|(?:can|could) (?:i|we|you))\b"
)
_PRONOUN = re.compile(r"(?:I|s?he|they|we|you)\b", re.IGNORECASE)
_VERB = re.compile(
    r"(?:and |but )?(?:so )?((?:(?:also|therefore|now|only) )?(?:is|isn|am|has|hasn|was|will|won|can"
    r"|cannot|cant|needs?|wants?|prefers?|asks|said|says|would|should|may|must|[a-z]{2,}ed)\b)"
)
_PARTICIPLE = re.compile(r"(?!including|during|following|nothing|morning|evening)[a-z]{3,}ing ")
_RELATIVE = re.compile(r"which (?=[a-z])(?!means|is why)")
_REFERS_BACK = re.compile(r"\b(?:that|those|these|the same) (?:day|morning|afternoon|evening|week)|\bthen\b")
_WHEN = re.compile(
    r"\b(?:(?:on|every|each|this|next) )?(?:mon|tues|wednes|thurs|fri|satur|sun)days?"
    r"(?: (?:morning|afternoon|evening)s?)?(?: at \d[\d:]*(?: ?[ap]m)?)?",
    re.IGNORECASE,
)
_EMPTY_PAIR = re.compile(r" ?(?:\(\)|\[\]|<>|\*\*\*\*|“”|``|（）)")
_STARTS_AFRESH = re.compile(r"(?:^|[.!?]\s|\n|[\"“(\[{<|（：]|:\s|:\*\*\s|\*\*)\s*$")
_LINK = re.compile(
    r"<(?:https?:|mailto:|tel:|[@#])[^<>]{1,2000}>|"
    r"!?\[[^\[\]]{0,200}\]\([^()\s]{1,2000}\)|https?://[^\s\"<>]*[\w/=]"
)
_FIGURE = re.compile(r"(?<!\d)\d{1,12}(?:[.,:/]\d{1,12}){1,4}")
_SHORTCODE = re.compile(r"(?<!\w):[a-z_]{2,40}:")
_ENDS_IN_JOINER = re.compile(r"\b(?:and|but|so)$")
_GOVERNS = re.compile(r"\b(?:un)?till?$|\b(?:in|on|at|since|from|before|after|by)$")
_SUBORDINATE = re.compile(rf"(?!(?:and|but|plus|also|so) ){_ATTACHES.pattern}|{_PARTICIPLE.pattern}", re.I)
_THEREFORE = re.compile(f"{_SO} ")
_ELLIPTIC = re.compile(r"(?!(?:we|the|it|there|you|please|I)\b)\w")
_APPOSITION = re.compile(r"(?:who|whose|an?) ")
_BRACKETS = {"(": ")", "[": "]"}


def cut(sentence: str, cuts: Iterable[Cut], names: Names) -> str:
    opening = _OPENING.match(sentence)
    assert opening is not None
    merged = _merged(sentence, cuts)
    begin = min(opening.end(), merged[0].start) if merged else 0
    head, text = sentence[:begin], sentence[begin:]
    for start, end, phrase in reversed(merged):
        left, removed, right = text[: start - begin], text[start - begin : end - begin], text[end - begin :]
        is_aside = _ATTACHES.match(removed) or (left.endswith("(") and right.startswith(")"))
        for opener, closer in _BRACKETS.items():
            if removed.count(opener) > removed.count(closer):
                right = right.replace(closer, "", 1)
        # Nothing needs a phrase that stands alone before "so".
        is_alone = _STARTS_AFRESH.search(left[-8:]) and _THEREFORE.match(right.lstrip(",; "))
        if phrase and not (is_aside or is_alone) and not _ENDS_IN_JOINER.search(removed):
            text = _replaced(left, removed, right, names)
        else:
            text = _mended(left, removed, right, names)
    text = _EMPTY_PAIR.sub("", text)
    return head + (text.replace("**", "") if text.count("**") % 2 > sentence.count("**") % 2 else text)


def _merged(sentence: str, cuts: Iterable[Cut]) -> list[Cut]:
    merged: list[Cut] = []
    wholes = [one.span() for pattern in (_LINK, _FIGURE, _SHORTCODE) for one in pattern.finditer(sentence)]
    for one in sorted(_widened(one, wholes) for one in cuts):
        gap = sentence[merged[-1].end : one.start] if merged else ""
        if merged and not words(gap) and not re.search(r'["{}\n]', gap):
            last = merged[-1]
            merged[-1] = Cut(last.start, max(one.end, last.end), last.phrase and one.phrase)
        else:
            merged.append(one)
    return merged


def _widened(one: Cut, wholes: Sequence[tuple[int, int]]) -> Cut:
    """Half a figure is another figure. Half a link is no use, and its label may repeat its target."""
    touched = [one[:2], *(whole for whole in wholes if whole[0] < one.end and whole[1] > one.start)]
    return Cut(min(start for start, _ in touched), max(end for _, end in touched), one.phrase)


def _replaced(left: str, removed: str, right: str, names: Names) -> str:
    """In "Ravi's asthma" it is "asthma" that is replaced."""
    name = opening_name(removed, names)
    owner = f"{name} " if is_possessive(name) and removed != name else ""
    return stand_ins.replaced(left + owner, removed[len(owner) :], right) + right


def _mended(left: str, removed: str, right: str, names: Names) -> str:
    rest = _LEADING.sub("", right, count=1)
    gap = right[: len(right) - len(rest)]
    is_afresh = bool(_STARTS_AFRESH.search(left[-8:]))
    goes_on = rest[:1].isalnum() or rest[:1] in ("(", "@", "*", "<")
    after_joint = is_afresh or bool(_TRAILING.search(left[-20:].rstrip(" ")) or _ATTACHES.match(removed))
    before_joint = not goes_on or bool(gap.strip() or _JOINS.match(rest))
    if goes_on and (day := _WHEN.search(removed)) and _REFERS_BACK.search(rest) and not _WHEN.search(rest):
        # "... so no meetings that day" must not lose its day.
        return f"{left}{_cased('a personal commitment', removed if is_afresh else '')} {day[0]}{right}"
    if goes_on and not before_joint and (governs := _GOVERNS.search(removed)) and is_afresh:
        # "in rehab until 12 May" must not leave a bare date.
        return f"{left}… {governs[0]} {rest}"
    subject = _subject(removed, names)
    if subject and (before_joint or _ENDS_IN_JOINER.search(removed)) and (verb := _VERB.match(rest)):
        # Otherwise the verb would fall to whoever was named before.
        return f"{left}{subject} {rest[verb.start(1) :]}"
    rest = with_antecedent(rest, removed, names)
    # The rest cannot stand if what goes was its subject, or the clause that it hung from.
    opens = is_afresh or left.endswith(" that ")
    needs_it = (
        _PARTICIPLE.match(rest) and opens
        if before_joint
        else _VERB.match(rest) and not _HAS_SUBJECT.match(rest)
    )
    if not (after_joint or before_joint) or (needs_it and not _ATTACHES.match(removed)):
        return _replaced(left, removed, right, names)
    has_subject = _HAS_SUBJECT.match(rest) or opening_name(rest, names)
    if not before_joint and not (has_subject or (_ATTACHES.match(removed) and not is_afresh)):
        # The rest completes what is gone, and alone it would read as a statement.
        return f"{left}{subject}{' ' * bool(subject)}… {rest}"
    if relative := _RELATIVE.match(rest):
        lead = left if is_afresh else _trimmed(left, _UNFINISHED) + ", and "
        return f"{lead}{_cased('a personal matter', removed if is_afresh else '')} {rest[relative.end() :]}"
    if is_afresh:
        rest = _LEADING.sub("", rest.lstrip(".!?…。"), count=1)
        joiner = CONSEQUENCE.match(rest)
        rest = rest[joiner.end() :] if joiner else rest
        # "Nothing before 1" would read as true of everyone, or of whoever was named before.
        is_orphaned = bool(opening_name(removed, names) and words(rest)) and not names.find(rest, words(rest))
        return left + (f"… {rest}" if is_orphaned and _ELLIPTIC.match(rest) else _cased(rest, removed))
    if goes_on and left.endswith(" that "):
        joiner = CONSEQUENCE.match(rest)
        return left + (rest[joiner.end() :] if joiner else rest)
    kept = _trimmed(left, _TRAILING if after_joint and not left.endswith(" that ") else _UNFINISHED)
    if not (after_joint or _PARTICIPLE.match(removed)):
        # It broke off in mid-clause, as "Ana has to finish" would.
        kept += " …"
        rest = rest.removeprefix(".")
    if not goes_on:
        return kept + rest + (" " if not rest and right.endswith(" ") else "")
    if after_joint and not _SUBORDINATE.match(removed) and (so := _THEREFORE.match(rest)) and kept.strip():
        # What is left is not the reason for it.
        return f"{kept}; {rest[so.end() :]}"
    # "Ana, who is ill, can't come" loses both commas.
    is_apposed = left.endswith(", ") and "," in gap and _APPOSITION.match(removed) and not _JOINS.match(rest)
    pause = None if is_apposed else re.search("[,;、，；]", left[len(kept) :] + gap)
    space = "" if re.match(f"[{UNSPACED}]", rest) else " "
    return f"{kept}{pause[0] if pause else ''}{space}{rest}" if kept.strip() else _cased(rest, left)


def _trimmed(left: str, ending: re.Pattern[str]) -> str:
    return left[:-60] + ending.sub("", left[-60:])


def _cased(text: str, like: str) -> str:
    return text[:1].upper() + text[1:] if like[:1].isupper() else text


def _subject(removed: str, names: Names) -> str:
    if pronoun := _PRONOUN.match(removed):
        return pronoun[0]
    name = opening_name(removed, names)
    return "" if is_possessive(name) else name
