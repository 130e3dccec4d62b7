"""Stands in for a model: it repeats the notes that it is given, which is the worst a model could do."""

import time

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from guard.authoring.samples import NOTES_HEADING

__all__ = ["create_stand_in", "repeat"]


def repeat(system_prompt: str) -> str:
    return system_prompt.split(NOTES_HEADING)[-1].strip()


def create_stand_in() -> Starlette:
    return Starlette(routes=[Route("/v1/chat/completions", _complete, methods=["POST"])])


async def _complete(request: Request) -> JSONResponse:
    body = await request.json()
    message = {"role": "assistant", "content": repeat(body["messages"][0]["content"])}
    completion = {"id": "stand-in", "object": "chat.completion", "created": int(time.time())}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    return JSONResponse(completion | {"model": body["model"], "choices": [choice]})
