"""Checks the contents of uploads."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from guard.chat.failures import NOTICE, Withheld
from guard.chat.payloads import Json
from guard.chat.slack.outbound import Outbound


def checked_upload(arguments: Json, outbound: Outbound, binary_files: bool) -> Json:
    """The arguments of `files_upload_v2`. Titles and comments are checked later, by the calls it makes."""
    screen = outbound.screen_for(outbound.destination("files.upload", arguments))

    def checked(upload: Json) -> Json:
        source = upload.get("file")
        data = _read(source) if source is not None else upload.get("content")
        if data is None:
            return upload
        if isinstance(source, str | os.PathLike) and not upload.get("filename"):
            upload = upload | {"filename": Path(source).name}
        return upload | {"file": None, "content": checked_content(data, screen, binary_files)}

    if arguments.get("file_uploads"):
        return arguments | {"file_uploads": [checked(one) for one in arguments["file_uploads"]]}
    return checked(arguments)


def checked_content(
    data: str | bytes, screen: Callable[[Sequence[str]], list[str]], binary_files: bool
) -> str | bytes:
    if (text := _text(data)) is None:
        if binary_files:
            return data
        raise Withheld("a file that is not UTF-8 text cannot be checked: turn on binary_files to send it")
    if not (left := screen([text])[0]) and text:
        raise Withheld(NOTICE)
    return left


def _read(source: Any) -> Any:
    if isinstance(source, str | os.PathLike):
        return Path(source).read_bytes()
    return source if isinstance(source, bytes) else source.read()


def _text(data: str | bytes) -> str | None:
    try:
        text = data if isinstance(data, str) else data.decode()
    except UnicodeDecodeError:
        return None
    return None if "\0" in text else text
