"""Teams' mix of HTML and Markdown, and its cards. Every pattern here runs in linear time."""

import re

from guard.chat.payloads import Dialect, Json, unescaped

_BREAKING = "p br div li tr hr h1 h2 h3 h4 h5 h6 ul ol table blockquote pre"
_INLINE = "a at b i u s em strong strike del span code img td th thead tbody emoji attachment quoted sub sup"
_TAG = re.compile(r"<(/?)([a-zA-Z][a-zA-Z0-9]*+)([\s/][^<>]*+)?>")
_SHOWN = re.compile(r"""\b(?:href|src|alt|title)\s{0,3}=\s{0,3}(?:"([^"]*+)|'([^']*+)|([^\s"']++))""", re.I)
_MENTION = re.compile(r"<at(?:\s[^<>]*+)?>([^<>]*+)</at>")
_LIVE = re.compile(r"<(?=[a-zA-Z/!])|&(?=#?\w{1,10};)")
_IMAGE = re.compile(r"!++(?=\[)|(!++)")
_IMAGE_TAG = re.compile(r"<(?=img\b)", re.IGNORECASE)
_REPLY = re.compile(r"<blockquote[^<>]{0,200}schema\.skype\.com/Reply")
_INERT = """type id replyToId serviceUrl channelId conversation from recipient locale textFormat contentType
attachmentLayout version $schema style size weight color spacing verb inputHint deliveryMode importance
timestamp streamId streamType messageId tenant tenantId @type @context mentioned members channel team
targetElements horizontalAlignment"""


def plain(text: str) -> str:
    """What a person reads, with link targets spelt out."""
    return unescaped(_TAG.sub(_read, text))


def marked(text: str) -> str:
    """Plain text, or Markdown, in which no HTML is live."""
    return _LIVE.sub(lambda found: "&lt;" if found[0] == "<" else "&amp;", text)


def without_images(text: str) -> str:
    """An image is fetched without a click, which hands its address to its host. It becomes a link."""
    return _IMAGE_TAG.sub("&lt;", _IMAGE.sub(r"\1", text))


def spoken(text: str, names: dict[str, str]) -> str:
    """An incoming message. `names` maps each mention that has an entity to whom it really means."""

    def resolved(mention: re.Match[str]) -> str:
        name = names.get(mention[0])
        return mention[1] if name is None else name and f"@{marked(name)}"

    return plain(_MENTION.sub(resolved, _without_quoted_reply(text))).strip()


def _without_quoted_reply(text: str) -> str:
    """The quoted message is someone else's."""
    opening = _REPLY.search(text)
    end = text.find("</blockquote>", opening.end()) if opening else -1
    return text[: opening.start()] + text[end:] if opening and end >= 0 else text


def _read(tag: re.Match[str]) -> str:
    is_closing, name, attributes = bool(tag[1]), tag[2].lower(), (tag[3] or "").strip(" /")
    is_breaking = name in _BREAKING.split()
    if not (is_breaking or name in _INLINE.split()) or (attributes and "=" not in attributes):
        return tag[0]
    if name == "at":
        return "" if is_closing else "@"
    shown = "".join(f" {''.join(value)} " for value in _SHOWN.findall(attributes))
    return ("\n" if is_breaking else " " if name in ("td", "th") else "") + shown


def _joined(node: Json) -> str | None:
    """Runs of one sentence, or a fact with its title."""
    if node.keys() == {"title", "value"} and all(isinstance(one, str) and one for one in node.values()):
        return plain(f"{node['title']}: {node['value']}")
    runs = node.get("inlines") if node.get("type") == "RichTextBlock" else None
    if not isinstance(runs, list):
        return None
    links = [str(run["selectAction"]) for run in runs if isinstance(run, dict) and "selectAction" in run]
    return " ".join(
        ["".join(str(run.get("text", "") if isinstance(run, dict) else run) for run in runs), *links]
    )


def _rejoined(node: Json, text: str) -> Json:
    if "inlines" in node:
        return node | {"inlines": [{"type": "TextRun", "text": text}]}
    lead = f"{plain(node['title'])}: "
    return {"title": node["title"] if text.startswith(lead) else "", "value": marked(text.removeprefix(lead))}


_OPTIONAL = frozenset({"actions", "altText", "fallbackText", "selectAction", "speak"})
DIALECT = Dialect(frozenset(_INERT.split()), plain, marked, _joined, _rejoined, _OPTIONAL)
