"""Slack's Web API, and its signed requests."""

import asyncio
import json
import time
from collections import Counter
from concurrent.futures import Future
from itertools import count
from urllib.parse import parse_qsl, urlencode

import httpx
from slack_sdk.signature import SignatureVerifier
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, WebSocketRoute

from tests.chat.stand_ins import NAMES, StandIn, eventually

TOKEN, SIGNING_SECRET = "xoxb-test", "test-secret"
APP_TOKEN, USER_TOKEN = "xapp-test", "xoxp-test"
# Slack's published tiers, in calls a minute.
LIMITS = {
    "users.list": 20,
    "conversations.info": 50,
    "conversations.history": 50,
    "conversations.members": 100,
    "users.info": 100,
}
FLAGS = {
    "dm": {"is_im": True},
    "group": {"is_mpim": True, "is_private": True},
    "private": {"is_private": True},
    "public": {"is_channel": True},
    "shared": {"is_private": True, "is_ext_shared": True},
}
CHANNEL_TYPES = {"dm": "im", "group": "mpim", "private": "group", "public": "channel", "shared": "group"}


def user_id(person):
    return f"U0{person.upper()}"


class Slack(StandIn):
    def __init__(self):
        super().__init__(
            Route("/api/{method}", self._api, methods=["GET", "POST"]),
            Route("/respond", self._respond, methods=["POST"]),
            Route("/upload", self._upload, methods=["POST"]),
            Route("/files/{name}", self._file),
            WebSocketRoute("/socket", self._socket),
        )
        self.api_url, self._http, self._serial = (
            f"{self.url}/api/",
            self.enter_context(httpx.Client()),
            count(1),
        )

    def reset(self):
        super().reset()
        self.calls, self.responses, self.uploads = [], [], []
        self.socket_url, self.socket, self._awaited = None, None, {}
        self.history, self.files, self.limited_channels = {}, {}, set()
        self.listed, self.scopes, self.manifest = ["maya", "tom"], [], None
        # For an app installed across an organisation: the workspace of each person and place, if not T1.
        self.workspaces = None
        self.next_minute()

    def next_minute(self):
        """Minutes pass only when a test says so."""
        self._spent, self.refused = Counter(), Counter()

    def called(self, method):
        return [fields for name, fields in self.calls if name == method]

    def message(self, person, place, text, mention=False, **more):
        kind = self.places[place].kind
        return {
            "type": "message",
            "channel": place,
            "channel_type": CHANNEL_TYPES[kind],
            "user": user_id(person),
            "text": f"<@U0BOT> {text}" if mention and kind != "dm" else text,
            "ts": f"1700000000.{next(self._serial):06}",
        } | more

    def envelope(self, event):
        return {
            "type": "event_callback",
            "event_id": f"Ev{next(self._serial)}",
            "team_id": "T1",
            "event": event,
        }

    def say(self, person, place, text, **more):
        self.last = self.message(person, place, text, **more)
        return self.event(self.last)

    def event(self, event, **signing):
        return self.send(json.dumps(self.envelope(event)), "application/json", **signing)

    def edit_last(self, text):
        changed = {"subtype": "message_changed", "message": self.last | {"text": text}}
        return self.event({"type": "message", "channel": self.last["channel"]} | changed)

    def delete_last(self):
        deleted = {"subtype": "message_deleted", "deleted_ts": self.last["ts"]}
        return self.event({"type": "message", "channel": self.last["channel"]} | deleted)

    def join(self, person, place, is_listed=True):
        self.places[place].members += [person] * is_listed
        self.event({"type": "member_joined_channel", "channel": place, "user": user_id(person)})

    def forge(self, person, place, text):
        return self.event(self.message(person, place, text, mention=True), secret="another")

    def command(self, person, place, text):
        form = {
            "command": "/do",
            "text": text,
            "user_id": user_id(person),
            "channel_id": place,
            "team_id": "T1",
        }
        form |= {"trigger_id": f"t{next(self._serial)}", "response_url": f"{self.url}/respond"}
        return self.send(urlencode(form), "application/x-www-form-urlencoded")

    def click(self, person, button, place=None):
        payload = {"type": "block_actions", "user": {"id": user_id(person)}, "team": {"id": "T1"}}
        payload |= {"actions": [button], "channel": {"id": place or f"dm-{person}"}}
        payload |= {"response_url": f"{self.url}/respond"}
        return self.send(urlencode({"payload": json.dumps(payload)}), "application/x-www-form-urlencoded")

    def submit(self, person, typed):
        field = {"type": "plain_text_input", "value": typed}
        view = {
            "id": "V1",
            "callback_id": "form",
            "type": "modal",
            "state": {"values": {"reason": {"text": field}}},
        }
        payload = {
            "type": "view_submission",
            "user": {"id": user_id(person)},
            "team": {"id": "T1"},
            "view": view,
        }
        return self.send(urlencode({"payload": json.dumps(payload)}), "application/x-www-form-urlencoded")

    def press(self, person, button):
        """Clicks one of the guard's buttons, and returns what the person is told."""
        before = len(self.notes(person))
        assert self.click(person, button).status_code == 200
        return eventually(lambda: self.notes(person)[before:])[0]["text"]

    def send(self, body, content_type, secret=SIGNING_SECRET, **headers):
        if self.socket:
            return self._send_frame(body, content_type)
        now = str(int(time.time()))
        signature = SignatureVerifier(secret).generate_signature(timestamp=now, body=body)
        headers |= {
            "content-type": content_type,
            "x-slack-request-timestamp": now,
            "x-slack-signature": signature,
        }
        return self._http.post(f"{self.bot_url}/slack/events", content=body, headers=headers, timeout=60)

    def _send_frame(self, body, content_type):
        """Gives the acknowledgement as if it had come by HTTP."""
        form = dict(parse_qsl(body))
        if content_type == "application/json":
            kind, payload = "events_api", json.loads(body)
        elif "payload" in form:
            kind, payload = "interactive", json.loads(form["payload"])
        else:
            kind, payload = "slash_commands", form
        envelope = f"e{next(self._serial)}"
        self._awaited[envelope] = Future()
        frame = {"type": kind, "envelope_id": envelope, "payload": payload}
        asyncio.run_coroutine_threadsafe(self.socket.send_json(frame), self._loop)
        answer = self._awaited[envelope].result(60)
        return httpx.Response(200, json=answer) if answer else httpx.Response(200)

    async def _socket(self, socket):
        await socket.accept()
        self.socket, self._loop = socket, asyncio.get_running_loop()
        await socket.send_json({"type": "hello"})
        async for frame in socket.iter_json():
            self._awaited[frame["envelope_id"]].set_result(frame.get("payload"))

    def is_from_guard(self, post):
        return "verbatim" in str(post.get("blocks"))

    def buttons(self, note):
        elements = (one for block in note["blocks"] for one in block.get("elements", ()))
        return {one["text"]["text"]: one for one in elements}

    def user(self, person):
        profile = {"real_name": NAMES.get(person, person)}
        user = {
            "id": user_id(person),
            "team_id": "T1",
            "is_restricted": person in self.guests,
            "profile": profile,
        }
        if self.workspaces is not None:
            team = self.workspaces.get(person, "T1")
            user |= {"team_id": team, "enterprise_user": {"enterprise_id": "E1", "teams": [team]}}
        return user

    async def _api(self, request):
        method, body = request.path_params["method"], (await request.body()).decode()
        is_json = body.startswith("{")
        fields = dict(request.query_params) | (json.loads(body) if is_json else dict(parse_qsl(body)))
        if method == "chat.postMessage" and self.is_throttled():
            return JSONResponse({"ok": False, "error": "ratelimited"}, 429, {"Retry-After": "0"})
        self._spent[method] += 1
        is_limited = method.startswith("conversations.") and fields.get("channel") in self.limited_channels
        if is_limited or self._spent[method] > LIMITS.get(method, self._spent[method]):
            self.refused[method] += 1
            wait = "600" if is_limited else "2"
            return JSONResponse({"ok": False, "error": "ratelimited"}, 429, {"Retry-After": wait})
        self.calls.append((method, fields))
        if request.headers.get("authorization", "")[7:] not in (TOKEN, APP_TOKEN, USER_TOKEN):
            return JSONResponse({"ok": False, "error": "invalid_auth"})
        answer = self._answer(method, fields)
        return JSONResponse(
            {"ok": "error" not in answer} | answer, headers={"x-oauth-scopes": ",".join(self.scopes)}
        )

    def _answer(self, method, fields):
        place = fields.get("channel")
        match method:
            case "auth.test" if self.workspaces is not None:
                organisation = {"team_id": "E1", "enterprise_id": "E1", "is_enterprise_install": True}
                return {"user_id": "U0BOT", "bot_id": "B0BOT"} | organisation
            case "auth.teams.list":
                return {"teams": [{"id": one} for one in {"T1", *self.workspaces.values()}]}
            case "apps.manifest.export":
                return {"manifest": self.manifest}
            case "bots.info":
                return {"bot": {"app_id": "A1"}}
            case "users.conversations":
                return {"channels": [{"id": name} | FLAGS[one.kind] for name, one in self.places.items()]}
            case "conversations.history" | "conversations.replies":
                return {"messages": self.history.get(place, [])}
            case "search.messages":
                found = (one for messages in self.history.values() for one in messages)
                return {"messages": {"matches": [one | {"channel": {"id": one["channel"]}} for one in found]}}
            case "auth.test":
                return {"user_id": "U0BOT", "bot_id": "B0BOT", "team_id": "T1"}
            case "apps.connections.open":
                return {"url": self.socket_url or f"ws{self.url.removeprefix('http')}/socket"}
            case "conversations.info" if place not in self.places:
                return {"error": "channel_not_found"}
            case "conversations.info":
                found = self.places[place]
                named = {"user": user_id(found.members[0])} if found.kind == "dm" else {"name": place}
                named["context_team_id"] = (self.workspaces or {}).get(place, "T1")
                return {"channel": {"id": place} | FLAGS[found.kind] | named}
            case "conversations.members" if self.is_roster_failing:
                return {"error": "fatal_error"}
            case "conversations.members":
                members, cursor = self.page(place, fields.get("cursor"))
                members = [*map(user_id, members), *(["U0BOT"] if not cursor else [])]
                return {"members": members, "response_metadata": {"next_cursor": cursor}}
            case "conversations.open":
                return {"channel": {"id": f"dm-{fields['users'][2:].lower()}"}}
            case "users.info" if not fields["user"].startswith("U0"):
                return {"error": "user_not_found"}
            case "users.info":
                return {"user": self.user(fields["user"][2:].lower())}
            case "users.list" if self.workspaces is not None and "team_id" not in fields:
                return {"error": "missing_argument"}
            case "users.list":
                team = fields.get("team_id", "T1")
                people = [one for one in self.listed if (self.workspaces or {}).get(one, "T1") == team]
                people, cursor = self.page_of(people, fields.get("cursor"))
                return {"members": list(map(self.user, people)), "response_metadata": {"next_cursor": cursor}}
            case "files.getUploadURLExternal":
                return {"file_id": f"F{len(self.called(method))}", "upload_url": f"{self.url}/upload"}
            case "files.completeUploadExternal":
                return {"files": [{"id": one["id"]} for one in json.loads(fields["files"])]}
        if method.startswith("chat.") and place in self.places:
            self.places[place].posts.append(fields)
        return {"ts": f"1700000001.{next(self._serial):06}", "channel": place}

    async def _respond(self, request):
        self.responses.append(await request.json())
        return Response("ok")

    async def _file(self, request):
        if request.headers.get("authorization") != f"Bearer {TOKEN}":
            return Response(status_code=302)
        return Response(self.files[request.path_params["name"]])

    async def _upload(self, request):
        self.uploads.append(await request.body())
        return Response("ok")
