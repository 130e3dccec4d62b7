"""Log probabilities spell out the text, and the words that the model nearly chose."""

from guard.wire.documents import Object, as_objects, pick, texts_of
from guard.wire.editor import Editor
from guard.wire.later import settle


def matching_logprobs(entries: object, text: str, editor: Editor) -> list[Object] | None:
    """The entries, if they spell exactly the released `text` and their alternatives pass too."""
    tokens = as_objects(entries, "logprobs")
    if not tokens or text not in ("".join(texts_of(tokens, "token")), _spelt(tokens)):
        return None
    others = [as_objects(token.get("top_logprobs"), "top_logprobs") for token in tokens]
    words = " ".join(word for group in others for word in texts_of(group, "token"))
    keeps_others = settle(editor.passes(words))
    return [
        _entry(token) | {"top_logprobs": [_entry(other) for other in group if keeps_others]}
        for token, group in zip(tokens, others, strict=True)
    ]


def _entry(token: Object) -> Object:
    return {"token": token.get("token")} | pick(token, "logprob", "bytes")


def _spelt(tokens: list[Object]) -> str | None:
    try:
        return b"".join(bytes(list(token["bytes"])) for token in tokens).decode()
    except (KeyError, TypeError, ValueError):
        return None
