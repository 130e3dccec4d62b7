"""Holds a file's bytes until the bot says where it goes, which Slack's API asks last."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from guard.chat.failures import Withheld
from guard.chat.gateway.forms import parts_of
from guard.chat.gateway.workspace import SlackWorkspace
from guard.chat.payloads import Json
from guard.chat.slack.files import checked_content
from guard.chat.slack.messages import objects
from guard.chat.slack.outbound import Outbound
from guard.core.errors import InvalidInput, Unavailable
from guard.server.reading import read_body

UPLOAD = "upload"
BEGIN, COMPLETE = "files.getUploadURLExternal", "files.completeUploadExternal"
_MOST_FILES = 1000
_MOST_BYTES = 256 * 2**20


@dataclass(slots=True)
class _Held:
    # What the bot asked of `BEGIN`, and where Slack said to send the bytes.
    asked: Json = field(repr=False)
    url: str = field(repr=False)
    data: bytes | None = field(default=None, repr=False)


class Uploads:
    def __init__(self, workspace: SlackWorkspace) -> None:
        self._workspace = workspace
        self._held: dict[str, _Held] = {}

    def begun(self, asked: Json, answer: Json) -> Json:
        """Slack's answer, with an address of the gateway's for the bytes."""
        self._held[answer["file_id"]] = _Held(asked, answer["upload_url"])
        self._drop_oldest()
        return answer | {"upload_url": self._workspace.tickets.url(UPLOAD, file=answer["file_id"])}

    async def take(self, request: Request) -> Response:
        ticket = self._workspace.tickets.open(UPLOAD, request.path_params["ticket"])
        if ticket is None or (held := self._held.get(ticket["file"])) is None:
            return PlainTextResponse("expired_url", 404)
        data = await read_body(request)
        if request.headers.get("content-type", "").startswith("multipart/"):
            parts = [value for _, value in await parts_of(data, request.headers)]
            files = [one for one in parts if isinstance(one, bytes)] or [str(one).encode() for one in parts]
            if len(files) != 1:
                raise InvalidInput("send one file to each upload address")
            data = files[0]
        held.data = data
        self._drop_oldest()
        return PlainTextResponse(f"OK - {len(data)}")

    async def completed(
        self, fields: Json, outbound: Outbound, begin: Callable[[Json], Awaitable[Json]]
    ) -> Json:
        """Checks the files and sends their bytes. Gives the fields with the ids that they have now."""
        screen, checked = outbound.screen_for(outbound.destination(COMPLETE, fields)), []
        for file in objects(fields.get("files")):
            held = self._held.get(file.get("id", ""))
            if held is None or held.data is None:
                raise Withheld("the gateway does not hold that file: upload it again")
            left = await run_in_threadpool(
                checked_content, held.data, screen, self._workspace.settings.binary_files
            )
            checked.append((file, held, left.encode() if isinstance(left, str) else left))
        files = []
        for file, held, data in checked:
            file_id, url = file["id"], held.url
            if len(data) != held.asked.get("length"):
                # Slack was told the length before anything was cut.
                fresh = await begin(held.asked | {"length": len(data)})
                if not fresh.get("ok"):
                    raise Unavailable("Slack gave no address for the redacted file")
                file_id, url = fresh["file_id"], fresh["upload_url"]
            answer = await self._workspace.post(url, data, {"content-type": "application/octet-stream"})
            if answer.status >= 300:
                raise Unavailable(f"Slack answered {answer.status} to an upload")
            files.append(file | {"id": file_id})
        return fields | {"files": files}

    def forget(self, fields: Json) -> None:
        for file in objects(fields.get("files")):
            self._held.pop(file["id"], None)

    def _drop_oldest(self) -> None:
        held = self._held
        while len(held) > _MOST_FILES or sum(len(one.data or b"") for one in held.values()) > _MOST_BYTES:
            del held[next(iter(held))]
