"""Fetches the text of snippets and text files, of which an event holds at most the first lines."""

from collections.abc import Sequence
from urllib.parse import urlsplit

import httpx
from slack_sdk import WebClient

from guard.chat.failures import report
from guard.chat.payloads import Json
from guard.chat.slack.messages import objects
from guard.core.errors import Unavailable
from guard.core.events import Limits

_FILE_HOSTS = (".slack.com", ".slack-gov.com")
_MOST_BYTES = 4 * Limits().text_characters
_SECONDS = 5
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


def unread_files(message: Json) -> list[Json]:
    return [one for one in objects(message.get("files")) if _is_text(one) and not _is_shown_whole(one)]


def contents(files: Sequence[Json], web: WebClient) -> str:
    texts = []
    for file in files:
        try:
            texts.append(_download(str(file.get("url_private")), web))
        except (Unavailable, httpx.HTTPError, httpx.InvalidURL) as error:
            report("only the preview of a text file was recorded", error)
    return "\n".join(texts)


def _is_text(file: Json) -> bool:
    is_text = file.get("mode") == "snippet" or str(file.get("mimetype")).startswith("text/")
    return is_text and not file.get("is_external") and bool(file.get("url_private"))


def _is_shown_whole(file: Json) -> bool:
    return len(str(file.get("preview") or "").encode(errors="replace")) == file.get("size")


def _download(url: str, web: WebClient) -> str:
    parts, api = urlsplit(url), urlsplit(web.base_url)
    is_slacks = parts.scheme == "https" and (parts.hostname or "").endswith(_FILE_HOSTS)
    if not is_slacks and parts[:2] != api[:2]:
        raise Unavailable("the file is not on Slack's servers, so the token was not sent there")
    headers, data = {"authorization": f"Bearer {web.token}"}, b""
    with httpx.stream(
        "GET", url, headers=headers, timeout=_SECONDS, proxy=web.proxy, verify=web.ssl or True
    ) as response:
        # Without the scope, Slack redirects to its sign-in page.
        if response.status_code != httpx.codes.OK:
            raise Unavailable(f"Slack answered {response.status_code}: does the app have files:read?")
        for chunk in response.iter_bytes():
            if len(data := data + chunk) >= _MOST_BYTES:
                break
    return data.decode("utf-16" if data.startswith(_UTF16_MARKS) else "utf-8-sig", errors="replace")
