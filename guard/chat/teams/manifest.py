"""The Teams app package: a manifest and two icons."""

import json
import struct
import zipfile
import zlib
from pathlib import Path

from guard.chat.payloads import Json

PERMISSIONS = ("ChannelMessage.Read.Group", "ChatMessage.Read.Chat", "ChannelMember.Read.Group")
# The first with `supportsTargetedMessages`.
_VERSION = "1.29"
_ACCENT = (31, 78, 121)


def manifest(name: str, client_id: str, url: str) -> Json:
    return {
        "$schema": f"https://developer.microsoft.com/json-schemas/teams/v{_VERSION}/MicrosoftTeams.schema.json",
        "manifestVersion": _VERSION,
        "version": "1.0.0",
        "id": client_id,
        "name": {"short": name},
        "description": {
            "short": "An assistant that keeps confidences.",
            "full": "It remembers across chats, and keeps what you told it from people who did not hear it.",
        },
        "developer": {"name": name, "websiteUrl": url, "privacyUrl": url, "termsOfUseUrl": url},
        "icons": {"color": "color.png", "outline": "outline.png"},
        "accentColor": f"#{bytes(_ACCENT).hex()}",
        "bots": [
            {
                "botId": client_id,
                "scopes": ["personal", "team", "groupChat"],
                "supportsTargetedMessages": True,
            }
        ],
        "supportsChannelFeatures": "tier1",
        "permissions": ["identity", "messageTeamMembers"],
        "webApplicationInfo": {"id": client_id, "resource": url},
        "authorization": {
            "permissions": {"resourceSpecific": [{"name": one, "type": "Application"} for one in PERMISSIONS]}
        },
    }


def write_package(path: Path, app_manifest: Json) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("manifest.json", json.dumps(app_manifest, indent=2))
        package.writestr("color.png", _ring(192, bytes((*_ACCENT, 255))))
        package.writestr("outline.png", _ring(32, bytes(4)))


def _ring(size: int, background: bytes) -> bytes:
    """A white ring, as a PNG: too little to need an imaging library."""

    def pixel(x: int, y: int) -> bytes:
        radius = abs(complex(x + 0.5, y + 0.5) / size - (0.5 + 0.5j))
        return b"\xff" * 4 if 0.2 < radius < 0.3 else background

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    rows = b"".join(b"\0" + b"".join(pixel(x, y) for x in range(size)) for y in range(size))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", size, size, 8, 6, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
