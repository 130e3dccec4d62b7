"""The Bot Connector API, its signing keys, and its activities."""

import time
from itertools import count

import httpx
import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from microsoft_teams.api.auth.cloud_environment import PUBLIC, with_overrides
from starlette.responses import JSONResponse
from starlette.routing import Route

from tests.chat.stand_ins import NAMES, StandIn

CLIENT_ID, TENANT = "11111111-1111-1111-1111-111111111111", "22222222-2222-2222-2222-222222222222"
BOT = {"id": f"28:{CLIENT_ID}", "name": "Assistant"}
TYPES = {"dm": "personal", "group": "groupChat", "meeting": "groupChat"}


def account(person):
    return {"id": f"29:{person}", "aadObjectId": f"aad-{person}", "name": NAMES.get(person, person)}


class Teams(StandIn):
    def __init__(self):
        activities = "/v3/conversations/{place}/activities"
        super().__init__(
            Route("/keys", self._keys),
            Route("/v3/conversations", self._open, methods=["POST"]),
            Route("/v3/conversations/{place}/pagedMembers", self._members),
            Route("/v3/teams/{team}/conversations", self._channels),
            Route(activities, self._post, methods=["POST"]),
            Route(activities + "/{id}", self._post, methods=["PUT"]),
        )
        self._key, self._wrong_key = (rsa.generate_private_key(65537, 2048) for _ in range(2))
        self._http, self._serial = self.enter_context(httpx.Client()), count(1)

    def reset(self):
        super().reset()
        self.throttle_status = 429

    @property
    def options(self):
        """Points every address that the SDK knows at this stand-in."""
        cloud = with_overrides(
            PUBLIC,
            openid_metadata_url=f"{self.url}/openidconfiguration",
            login_endpoint=f"{self.url}/login",
            token_service_url=self.url,
        )
        token = jwt.encode({"exp": int(time.time()) + 3600}, "k" * 32)
        options = {"client_id": CLIENT_ID, "tenant_id": TENANT, "cloud": cloud, "service_url": self.url}
        return options | {"token": lambda scope, tenant: token}

    def activity(self, person, place, kind="message", **more):
        found = self.places[place]
        conversation_type = TYPES.get(found.kind, "channel")
        data = {"tenant": {"id": TENANT}} | ({"meeting": {"id": "m"}} if found.kind == "meeting" else {})
        if conversation_type == "channel":
            data |= {"team": {"id": "the-team"}, "channel": {"id": place, "name": place}}
        return {
            "type": kind,
            "id": str(next(self._serial)),
            "channelId": "msteams",
            "serviceUrl": self.url,
            "from": account(person),
            "recipient": BOT,
            "conversation": {"id": place, "conversationType": conversation_type, "tenantId": TENANT},
            "channelData": data,
        } | more

    def message(self, person, place, text, mention=False, **more):
        if mention and self.places[place].kind != "dm":
            text = f"<at>Assistant</at> {text}"
            more["entities"] = [{"type": "mention", "mentioned": BOT, "text": "<at>Assistant</at>"}]
        return self.activity(person, place, text=text, **more)

    def say(self, person, place, text, **more):
        self.last = self.message(person, place, text, **more)
        return self.send(self.last)

    def edit_last(self, text):
        data = self.last["channelData"] | {"eventType": "editMessage"}
        return self.send(self.last | {"type": "messageUpdate", "text": text, "channelData": data})

    def delete_last(self):
        data = self.last["channelData"] | {"eventType": "softDeleteMessage"}
        return self.send(self.last | {"type": "messageDelete", "text": None, "channelData": data})

    def join(self, person, place, is_listed=True):
        self.places[place].members += [person] * is_listed
        self.send(self.activity("tom", place, "conversationUpdate", membersAdded=[account(person)]))

    def forge(self, person, place, text):
        return self.send(self.message(person, place, text, mention=True), self._wrong_key)

    def click(self, person, button, place=None):
        value = {"action": button, "trigger": "manual"}
        return self.send(
            self.activity(person, place or f"dm-{person}", "invoke", name="adaptiveCard/action", value=value)
        )

    def press(self, person, button):
        return self.click(person, button).json()["value"]

    def send(self, activity, key=None):
        claims = {"iss": "https://api.botframework.com", "aud": CLIENT_ID, "serviceurl": self.url}
        token = jwt.encode(claims | {"exp": int(time.time()) + 600}, key or self._key, "RS256", {"kid": "k1"})
        headers = {"authorization": f"Bearer {token}"}
        return self._http.post(f"{self.bot_url}/api/messages", json=activity, headers=headers, timeout=60)

    def is_from_guard(self, post):
        return "'italic'" in str(post.get("attachments"))

    def buttons(self, note):
        body = note["attachments"][0]["content"]["body"]
        return {action["title"]: action for element in body for action in element.get("actions", ())}

    async def _keys(self, request):
        key = jwt.algorithms.RSAAlgorithm.to_jwk(self._key.public_key(), as_dict=True)
        return JSONResponse({"keys": [key | {"kid": "k1", "use": "sig", "alg": "RS256"}]})

    async def _open(self, request):
        opening = await request.json()
        place = "dm-" + opening["members"][0]["id"].removeprefix("29:")
        self.places[place].posts += filter(None, [opening.get("activity")])
        return JSONResponse({"id": place})

    async def _members(self, request):
        if self.is_roster_failing:
            return JSONResponse({}, 500)
        people, cursor = self.page(
            request.path_params["place"], request.query_params.get("continuationToken")
        )
        members = [
            account(one) | {"tenantId": TENANT, "userRole": "guest" if one in self.guests else "user"}
            for one in people
        ]
        return JSONResponse({"members": members, "continuationToken": cursor or None})

    async def _channels(self, request):
        types = {"shared": {"type": "shared"}, "private": {"type": "standard"}, "untyped": {}}
        listed = [{"id": name} | types[one.kind] for name, one in self.places.items() if one.kind in types]
        return JSONResponse({"conversations": listed})

    async def _post(self, request):
        if self.is_throttled():
            return JSONResponse({}, self.throttle_status, {"Retry-After": "0"})
        place, _, thread = request.path_params["place"].partition(";messageid=")
        is_targeted = "isTargetedActivity" in request.query_params
        self.places[place].posts.append(await request.json() | {"thread": thread, "is_targeted": is_targeted})
        return JSONResponse({"id": request.path_params.get("id") or f"sent-{next(self._serial)}"})
