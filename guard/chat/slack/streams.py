"""Checks a streamed message a sentence at a time, since a secret may be split between two appends."""

from dataclasses import dataclass

from guard.chat.failures import NOTICE, Withheld
from guard.chat.payloads import Json
from guard.chat.screening import whole_sentences_end
from guard.chat.slack import markup
from guard.chat.slack.outbound import Outbound
from guard.chat.slack.references import screen_by_name
from guard.chat.values import Address

START, APPEND, STOP = METHODS = ("chat.startStream", "chat.appendStream", "chat.stopStream")
_CONTEXT = 600


@dataclass(slots=True)
class Stream:
    _pending: str = ""
    _sent: str = ""
    _notice: str | None = None

    def call(self, method: str, fields: Json, outbound: Outbound) -> Json:
        """The fields to send, with whatever text is now known to be safe."""
        address = outbound.destination(method, fields)
        rest = {key: value for key, value in fields.items() if key not in ("markdown_text", "chunks")}
        chunks = fields.get("chunks") or []
        self._pending += fields.get("markdown_text", "")
        self._pending += "".join(one["text"] for one in chunks if one.get("type") == "markdown_text")
        if others := [one for one in chunks if one.get("type") != "markdown_text"]:
            rest["chunks"] = others
        try:
            rest = outbound.content(rest, address)
        except Withheld as notice:
            self._notice = str(notice)
            rest = {k: v for k, v in rest.items() if k in markup.DIALECT.inert_keys and k != "metadata"}
        text = self._release(outbound, address, is_last=method == STOP)
        if text and "chunks" in fields:
            return rest | {"chunks": [{"type": "markdown_text", "text": text}, *rest.get("chunks", ())]}
        return rest | ({"markdown_text": text} if text else {})

    def _release(self, outbound: Outbound, address: Address, is_last: bool) -> str:
        end = len(self._pending) if is_last else whole_sentences_end(self._pending)
        raw, self._pending = self._pending[:end], self._pending[end:]
        plain, left = markup.plain(raw), ""
        try:
            left = screen_by_name(outbound.bridge, [plain], address, self._sent)[0]
        except Withheld as notice:
            self._notice = str(notice)
        if left != plain:
            raw = markup.marked(left) + (raw[len(raw.rstrip()) :] if left else "")
            self._notice = self._notice or NOTICE
        self._sent = (self._sent + markup.plain(raw))[-_CONTEXT:]
        if is_last and self._notice and not self._sent.strip():
            return self._notice
        # A sentence too long to wait for may have been cut inside `<!here>` or `@here`.
        return (
            raw
            if outbound.broadcasts
            else markup.defused(raw) + "\u2060" * (not is_last and raw[-1:].strip() != "")
        )
