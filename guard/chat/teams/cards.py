"""The guard's private messages, as Adaptive Cards."""

from collections.abc import Iterator

from guard.chat.payloads import Json
from guard.chat.values import Note

CONTENT_TYPE = "application/vnd.microsoft.card.adaptive"


def card(notes: list[Note]) -> Json:
    return {
        "type": "AdaptiveCard",
        "version": "1.5",
        "body": [one for note in notes for one in _elements(note)],
    }


def toast(text: str) -> Json:
    """The answer to a click, which only the person who clicked sees."""
    return {"statusCode": 200, "type": "application/vnd.microsoft.activity.message", "value": text}


def _elements(note: Note) -> Iterator[Json]:
    # Unlike a TextBlock, a TextRun is never read as Markdown.
    for text, is_quote in ((note.text, False), (note.quote, True)):
        if text:
            yield {
                "type": "RichTextBlock",
                "inlines": [{"type": "TextRun", "text": text, "italic": is_quote}],
            }
    actions = [
        {"type": "Action.Execute", "title": one.label, "verb": one.action, "data": {"value": one.value}}
        for one in note.buttons
    ]
    if actions:
        yield {"type": "ActionSet", "actions": actions}
