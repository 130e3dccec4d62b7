"""The check of a reply, sentence by sentence, whether it is streamed or not."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from guard.core.beliefs import LIKELY
from guard.core.messages import Message
from guard.core.results import Action, Finding
from guard.reader.annotation import Located
from guard.reader.reading import Reading, skim
from guard.text.mending import Cut
from guard.text.names import Names
from guard.text.redaction import Redactor
from guard.text.vocabulary import JOINERS, has_substance
from guard.text.words import words
from guard.tracing.answers import named_answer, withheld_answer
from guard.tracing.origins import by_origin
from guard.tracing.screen import Screen, Screened, Voice
from guard.tracing.verbatim import is_distinctive, quotes

# Gives back the findings in a text that still stand.
Sift = Callable[[str, Sequence[Finding]], list[Finding]]

_HEADING = re.compile(r"\s*(?:#{1,6} [^\n]*|(?:[-*] )?\*\*[^*\n]*\*\*:?|[^\n]*:\**)[ \t]*\n")
# Further in, a short sentence answers the one before it and not the question.
_ANSWER_WITHIN = 200
# Content words that make a clause worth keeping, when it is not plainly practical.
_WORTH_KEEPING = 3


def action_of(findings: Sequence[Finding], is_useful: bool) -> Action:
    if not findings:
        return "allow"
    return "redact" if is_useful and all(one.effect != "block" for one in findings) else "block"


class ReplyCheck:
    def __init__(self, names: Names) -> None:
        self.findings: list[Finding] = []
        # Whether anything worth reading has been let through.
        self.useful = False
        self._redactor, self._position = Redactor(names), 0
        self._voice: Voice | None = None
        self._mid_line = self._has_begun = False
        # Held until something under it is released: an empty section would show whom or what was withheld.
        self._heading, self._heading_is_useful, self._emptied = "", False, False

    @property
    def action(self) -> Action:
        return action_of(self.findings, self.useful)

    def sentence(self, text: str, reading: Reading, screen: Screen, ask: Message | None, sift: Sift) -> str:
        """What may be released of the reply's next sentence. `ask` is the message it answers."""
        is_prose = self._redactor.blocks.layout(text) == "prose"
        is_first = not self._has_begun
        screened = self._screened(text, reading, screen, ask)
        findings = sift(text, screened.findings) if screened.findings else []
        # After "Who is pregnant?", whatever stands beside a name tells, and so does a name for a pronoun.
        may_tell = is_prose and (is_first or bool(findings))
        named = named_answer(text, ask, screen, is_cut=bool(findings)) if ask and may_tell else None
        whole = sift(text, [named]) if named else []
        screened = replace(screened, findings=findings or whole)
        cuts = [Cut(one.start, one.end, one.phrase) for one in whole or findings]
        released = self._redactor.feed(text, cuts, can_stand=not cuts or _can_stand(screened))
        if whole:
            self._redactor.forget_names()
        self.findings += [
            replace(one, start=one.start + self._position, end=one.end + self._position)
            for one in screened.findings
        ]
        self._position += len(text)
        starts_line = not self._mid_line
        if released:
            self._mid_line = not released.endswith("\n")
        is_useful = (bool(released.strip()) or not is_prose) and any(
            has_substance(one.words) or one.part.practical >= LIKELY for one in screened.kept
        )
        if is_prose and starts_line and _HEADING.fullmatch(released):
            self._heading, self._emptied = ("" if self._emptied else self._heading) + released, False
            self._heading_is_useful = is_useful
            return ""
        if is_prose and self._heading and not released.strip():
            self._heading += released
            self._emptied = self._emptied or bool(cuts)
            return ""
        self.useful = self.useful or is_useful
        heading, self._heading, self._emptied = self._heading, "", False
        return heading + released

    def end(self) -> str:
        """A last heading, unless all that stood under it was withheld; or a last line of code."""
        heading, self._heading = "" if self._emptied else self._heading, ""
        self.useful = self.useful or (bool(heading) and self._heading_is_useful)
        return heading + self._redactor.flush()

    def _screened(self, text: str, reading: Reading, screen: Screen, ask: Message | None) -> Screened:
        self._voice = self._voice or voice_of(ask, screen.verdicts.asker.id)
        view = self._redactor.blocks.as_read(text)
        reading = reading if view.text == text else skim(screen.reader, view.text)
        screened = screen.screen_as_read(view, reading, self._voice, _quoted(view.text, screen))
        if ask and self._position < _ANSWER_WITHIN:
            answer = withheld_answer(text, ask, screen, is_first=not self._has_begun)
            screened = replace(screened, findings=[*filter(None, [answer]), *screened.findings])
        self._has_begun = self._has_begun or not text.isspace()
        return screened


def voice_of(ask: Message | None, asker: str) -> Voice:
    if ask is None:
        return Voice(None, asker)
    of_others = (stem for one in ask.clauses if asker not in one.subjects for stem in one.stems)
    return Voice(None, asker, frozenset(ask.mentions if len(ask.mentions) <= 2 else ()), frozenset(of_others))


def _quoted(text: str, screen: Screen) -> list[Finding]:
    """What people said, word for word and at some length."""
    verdicts, findings = screen.verdicts, []
    for quote in quotes(text, words(text), verdicts.workspace):
        origins = [origin for origin in quote.origins if origin[0].source != "reply"]
        if is_distinctive(quote.words) and any(
            clause.unreadable or verdicts.is_weighty(message, clause)
            for message, clauses in origins
            for clause in clauses
        ):
            findings += by_origin(text, replace(quote, origins=origins), frozenset(), screen)
    return findings


def _can_stand(screened: Screened) -> bool:
    kept: Sequence[Located] = screened.kept
    if len(kept) == 1 and kept[0] is not screened.located[0] and kept[0].words[0].plain in JOINERS:
        return kept[0].part.practical >= LIKELY
    is_practical = any(one.telling_words and one.part.practical >= LIKELY for one in kept)
    return is_practical or sum(len(one.telling_words) for one in kept) >= _WORTH_KEEPING
