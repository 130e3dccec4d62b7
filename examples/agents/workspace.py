"""The made-up workspace that the agents live in, and how they reach the guard."""

import os

import httpx

GUARD_URL = os.environ["GUARD_URL"]
BASE_URL, MODEL = f"{GUARD_URL}/v1", os.environ["MODEL"]
KEY = {"X-Guard-Key": key} if (key := os.environ.get("GUARD_API_KEY")) else {}
STAFF = {"Omar Haddad": {"name": "Omar Haddad", "department": "Engineering", "salary": 91350}}


def address(channel: str, speaker: str) -> dict[str, str]:
    """Where the reply will be posted, and who asked. The speaker is `assistant` when nobody did."""
    return KEY | {"X-Guard-Channel": channel, "X-Guard-Speaker": speaker}


def tell_guard(route: str, body: dict) -> dict:
    return (
        httpx.post(f"{GUARD_URL}/guard/v1/{route}", json=body, headers=KEY, timeout=60)
        .raise_for_status()
        .json()
    )


def set_up() -> None:
    events = [
        {"type": "person", "id": "maya", "name": "Maya Okafor"},
        {"type": "person", "id": "omar", "name": "Omar Haddad"},
        {"type": "person", "id": "hana", "name": "Hana Sato", "roles": ["hr"]},
        {"type": "channel", "id": "dm-maya", "kind": "dm", "members": ["maya"]},
        {"type": "channel", "id": "dm-hana", "kind": "dm", "members": ["hana"]},
        {"type": "channel", "id": "general", "kind": "public", "members": ["maya", "omar", "hana"]},
    ]
    tell_guard("events", {"events": events})
