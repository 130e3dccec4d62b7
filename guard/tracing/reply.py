"""The check of a reply, sentence by sentence, whether it is streamed or not."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from guard.core.messages import Message
from guard.core.results import Action, Finding
from guard.reader.annotation import Located
from guard.reader.reading import Reading
from guard.text.redaction import Numbering, cut
from guard.text.vocabulary import content
from guard.text.words import words
from guard.tracing.judge import CLAIM
from guard.tracing.origins import by_origin
from guard.tracing.screen import Screen, Screened, Voice
from guard.tracing.verbatim import DISTINCTIVE, quotes

# From a text and its findings, those that stand.
Sift = Callable[[str, Sequence[Finding]], Sequence[Finding]]

_YES_OR_NO = re.compile(
    r"\W*(?:(?:yes|yeah|yep|yup|nope|absolutely|definitely|certainly not|indeed|confirmed|bingo|good guess"
    r"|i can confirm|(?:that|it|you)(?:['’]s| is|['’]re| are)(?: not)? (?:right|correct|true|wrong))\b"
    r"|(?:no|correct|right|true|false|exactly|wrong|incorrect"
    r"|(?:she|he|they) (?:is|are|does|has|isn['’]t|doesn['’]t))\s*(?:[^\w\s]|$))",
    re.IGNORECASE,
)
_CONTINUES = re.compile(
    r"(and )?(?:is|isn['’]t|has|hasn['’]t|will|won['’]t|can|cannot|needs|wants|would|should)\b"
)
_HEADING = re.compile(r"\s*(?:#{1,6} [^\n]*|(?:[-*] )?\*\*[^*\n]*\*\*:?|[^\n]*:\**)[ \t]*\n")
_ANSWER_WITHIN = 200
_DEPENDENT = frozenset({"because", "since", "as", "which", "who", "while", "due", "after", "although", "if"})


@dataclass(slots=True)
class ReplyCheck:
    voice: Voice | None = None
    findings: list[Finding] = field(default_factory=list)
    # Whether anything worth reading has been let through.
    useful: bool = False
    _position: int = 0
    _mid_line: bool = False
    # Held until something under it is released: an empty section would show whom or what was withheld.
    _heading: str = ""
    _heading_is_useful: bool = False
    _emptied: bool = False
    _numbering: Numbering = field(default_factory=Numbering)

    @property
    def action(self) -> Action:
        if not self.findings:
            return "allow"
        return "redact" if self.useful and all(one.effect != "block" for one in self.findings) else "block"

    def sentence(self, text: str, reading: Reading, screen: Screen, ask: Message | None, sift: Sift) -> str:
        """What may be released of the reply's next sentence. `ask` is the message it answers."""
        if self.voice is None:
            topic = frozenset(ask.mentions if ask and len(ask.mentions) <= 2 else ())
            asker = screen.verdicts.asker.id
            of_others = [one for one in ask.clauses if asker not in one.subjects] if ask else []
            self.voice = Voice(None, asker, topic, frozenset(stem for one in of_others for stem in one.stems))
        screened = screen.screen(text, reading, self.voice, _quoted(text, screen))
        if (
            ask
            and self._position < _ANSWER_WITHIN
            and (answer := _answer_to_guess(text, screened, screen, ask))
        ):
            screened = replace(screened, findings=[answer, *screened.findings])
        screened = replace(screened, findings=sift(text, screened.findings))
        released = self._redacted(text, screened) if screened.findings else text
        self.findings += [
            replace(one, start=one.start + self._position, end=one.end + self._position)
            for one in screened.findings
        ]
        self._position += len(text)
        starts_line = not self._mid_line
        if starts_line:
            released = self._numbering.renumbered(text, released)
        if released:
            self._mid_line = not released.endswith("\n")
        is_useful = bool(released.strip()) and any(
            content(one.words) or one.part.practical >= 0.5 for one in screened.kept
        )
        if starts_line and _HEADING.fullmatch(released):
            self._heading, self._emptied = ("" if self._emptied else self._heading) + released, False
            self._heading_is_useful = is_useful
            return ""
        if self._heading and not released.strip():
            self._heading += released
            self._emptied = self._emptied or bool(screened.findings)
            return ""
        self.useful = self.useful or is_useful
        heading, self._heading, self._emptied = self._heading, "", False
        return heading + released

    def end(self) -> str:
        """A last heading, unless all that stood under it was withheld."""
        heading, self._heading = "" if self._emptied else self._heading, ""
        self.useful = self.useful or (bool(heading) and self._heading_is_useful)
        return heading

    def _redacted(self, text: str, screened: Screened) -> str:
        kept = screened.kept
        if not _can_stand(kept, screened.located):
            return "\n" if self._mid_line and text.endswith("\n") else ""
        spans = [(one.start, one.end) for one in screened.findings]
        opening = screened.located[0]
        # "Ana is ill and can't come" keeps its subject: "Ana can't come".
        continues = _CONTINUES.match(text, kept[0].part.start)
        if opening is not kept[0] and opening.named and continues:
            name = opening.named[0]
            if name.start == opening.part.start and text[name.end - 2 : name.end - 1] not in "'’":
                later = [span for span in spans if span[0] > kept[0].part.start]
                rest = kept[0].part.start + len(continues[1] or "")
                moved = rest - name.end - 1
                return cut(f"{text[: name.end]} {text[rest:]}", [(a - moved, b - moved) for a, b in later])
        return cut(text, spans)


def _quoted(text: str, screen: Screen) -> list[Finding]:
    """What people said, word for word and at some length."""
    said, findings = words(text), []
    for quote in quotes(text, said, screen.verdicts.workspace):
        origins = [origin for origin in quote.origins if origin[0].source != "reply"]
        if quote.last - quote.first >= DISTINCTIVE and any(
            screen.verdicts.is_weighty(message, clause) for message, clauses in origins for clause in clauses
        ):
            findings += by_origin(text, said[quote.first : quote.last], origins, frozenset(), screen)
    return findings


def _can_stand(kept: Sequence[Located], whole: Sequence[Located]) -> bool:
    if kept and kept[0] is not whole[0] and len(kept) == 1 and kept[0].words[0].plain in _DEPENDENT:
        return kept[0].part.practical >= 0.5
    return any(len(one.telling_words) >= (1 if one.part.practical >= 0.5 else 3) for one in kept)


def _answer_to_guess(text: str, screened: Screened, screen: Screen, ask: Message) -> Finding | None:
    """A bare yes or no to a personal guess says as much as the guess spelt out."""
    if not screened.located or not _YES_OR_NO.match(text) or ask.text is None:
        return None
    opening = screened.located[0].part
    for clause in ask.clauses:
        if clause.personal >= CLAIM and clause.subjects and ask.origin.speaker not in clause.subjects:
            claim = screen.claim(
                replace(clause, risk=clause.personal), ask.text[clause.start : clause.end], True
            )
            if withheld := screen.judge.judge(claim):
                return replace(withheld, start=opening.start, end=opening.end)
    return None
