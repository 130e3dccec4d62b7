"""Uses stored readings in a prompt. A shareable wording is used only where it agrees with the findings."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from guard.assist import kept
from guard.assist.marking import marked_reading
from guard.assist.wanted import Passage, name_of_stretch
from guard.assist.wording import beyond, outside, stems
from guard.core.messages import Rewording
from guard.reader.reading import Reading
from guard.text.mending import Cut
from guard.text.spans import Extent
from guard.text.words import words
from guard.tracing.prompt import Traced
from guard.tracing.screen import Screen
from guard.tracing.verbatim import Quote
from guard.tracing.verdicts import Verdicts

# As it is, or inside a JSON string.
_SPELLINGS: tuple[Callable[[str], str], ...] = (
    str,
    lambda text: json.dumps(text, ensure_ascii=False)[1:-1],
    lambda text: json.dumps(text)[1:-1],
)
_PAIRED = '"{}[]'


@dataclass(frozen=True, slots=True)
class _Place:
    """Where a passage holds the whole of a text that has a shareable wording."""

    start: int
    end: int
    original: str
    rewording: Rewording
    spelt: Callable[[str], str] = str


def with_kept(
    passage: Passage, traced: Traced, readings: Mapping[str, Reading], screen: Screen
) -> dict[str, Reading]:
    """The readings of this passage's texts, with the model's laid over the local ones."""
    verdicts = screen.verdicts
    own = {text: readings[text] for text in (passage.text, *traced.unread) if text in readings}
    for text, _, has_writer, one in _kept(passage, traced, verdicts):
        own[text] = marked_reading(
            text,
            screen.reader.read(text),
            one.phrases,
            verdicts.categories,
            may_clear=one.may_clear,
            has_writer=has_writer,
        )
    return own


def reworded(
    passage: Passage, traced: Traced, withheld: Sequence[Cut], verdicts: Verdicts
) -> tuple[str, list[Cut]]:
    """The text with shareable wordings put in, and the cuts that are still to be made in it."""
    text, cuts = passage.text, list(withheld)
    places = [one for quote, _ in traced.quotes for one in _quoted(text, quote, verdicts)]
    places += (
        _Place(*extent, original, one.rewording)
        for original, extent, _, one in _kept(passage, traced, verdicts)
        # A line may hold the bot's own quotes and brackets.
        if one.rewording
        and text[slice(*extent)] == original
        and all(one.rewording.text.count(mark) == original.count(mark) for mark in _PAIRED)
    )
    limit = len(text)
    for place in sorted(places, key=lambda one: -one.start) if cuts else ():
        inside = [one for one in cuts if one.start < place.end and one.end > place.start]
        if place.end > limit or not _agrees(place, text, inside):
            continue
        wording, limit = place.spelt(place.rewording.text), place.start
        if not words(wording):
            cuts.append(Cut(place.start, place.end))
            continue
        shift = len(wording) - (place.end - place.start)
        text = text[: place.start] + wording + text[place.end :]
        cuts = [
            one if one.end <= place.start else Cut(one.start + shift, one.end + shift, one.phrase)
            for one in cuts
            if one not in inside
        ]
    return text, cuts


def _kept(
    passage: Passage, traced: Traced, verdicts: Verdicts
) -> Iterator[tuple[str, Extent, bool, kept.Kept]]:
    """Each text with a kept reading, where it is, and whether its writer is known."""
    workspace, text = verdicts.workspace, passage.text
    if passage.channel is None:
        for stretch in traced.rest:
            if one := kept.load(workspace, name_of_stretch(stretch, workspace), verdicts.now):
                yield stretch.view.text, Extent(stretch.start, stretch.end), bool(stretch.writer), one
    elif one := kept.load(
        workspace, kept.name_of(workspace, text, passage.channel, passage.speaker), verdicts.now
    ):
        yield text, Extent(0, len(text)), bool(passage.speaker), one


def _quoted(text: str, quote: Quote, verdicts: Verdicts) -> Iterator[_Place]:
    for message, _ in quote.origins:
        if message.rewording is None or message.text is None or verdicts.withholds_practical(message):
            continue
        original = message.text.strip()
        for spelt in _SPELLINGS:
            written = spelt(original)
            first, last = quote.words[0].start, quote.words[-1].end
            start = text.find(written, max(last - len(written), 0), first + len(written))
            if start >= 0:
                yield _Place(start, start + len(written), message.text, message.rewording, spelt)
                return


def _agrees(place: _Place, text: str, cuts: Sequence[Cut]) -> bool:
    """Whether all that the wording leaves out is withheld here, and it holds nothing else that is."""
    written, said = words(text, place.start, place.end), words(place.original)
    if not cuts or len(written) != len(said):
        return False
    if any(one.start < place.start or one.end > place.end for one in cuts):
        return False
    uncut = set(outside(written, [(one.start, one.end) for one in cuts]))
    allowed = [word for word, there in zip(said, written, strict=True) if there in uncut]
    shareable = outside(said, place.rewording.withheld)
    # A permission or a consent lets more through than the wording would.
    if not set(allowed) <= set(shareable):
        return False
    if not allowed:
        return not words(place.rewording.text)
    is_allowed = set(allowed).__contains__
    also_withheld = stems(word for word in shareable if not is_allowed(word))
    return not also_withheld.keys() & beyond(place.rewording.text, allowed).keys()
