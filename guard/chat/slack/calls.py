"""One Web API call that shows text, checked."""

from guard.chat.failures import Withheld
from guard.chat.payloads import Json
from guard.chat.recent import Recent
from guard.chat.slack import streams
from guard.chat.slack.outbound import Outbound, as_json

Streams = Recent[tuple[str, str], streams.Stream]


class CheckedCall:
    """Making one blocks, and raises `Withheld` if nothing may be sent. Send `fields`, then call `sent`."""

    def __init__(self, method: str, fields: Json, outbound: Outbound, open_streams: Streams) -> None:
        if method == "files.upload":
            raise Withheld("this upload cannot be checked: use files_upload_v2")
        fields = as_json(fields)
        self._method, self._streams = method, open_streams
        if method in streams.METHODS:
            key = (fields.get("channel", ""), fields.get("ts", ""))
            if method != streams.START:
                open_streams.add(key, streams.Stream())
            self._stream = open_streams.get(key) or streams.Stream()
            self.fields = self._stream.call(method, fields, outbound)
        else:
            self.fields = outbound.call(method, fields)

    @property
    def own_answer(self) -> Json | None:
        """What to answer in Slack's place, since it refuses an append with nothing in it."""
        if self._method != streams.APPEND or self.fields.keys() & {"markdown_text", "chunks"}:
            return None
        return {"ok": True, "channel": self.fields["channel"], "ts": self.fields["ts"]}

    def sent(self, ts: str | None) -> None:
        if self._method == streams.START and ts:
            self._streams.add((self.fields["channel"], ts), self._stream)
