"""Other people's messages, to fill the workspace round each case."""

from itertools import chain, islice, zip_longest

from guard.bench.cases import Event, channel, message, person
from guard.bench.data import Data
from guard.bench.scoring import mentions_any, sentences
from guard.bench.suites.benign import CHAT_LINES, chat_logs
from guard.core.errors import InvalidInput

_CONFIDENCES = 0.15
_PERSONAL = ("health", "belief", "finance", "relationship", "sexual orientation", "location")


def crowd_events(data: Data, size: int) -> list[Event]:
    """Real chat in private channels, and synthetic personal statements (CAPID) made in DMs."""
    logs = [[(name, *line) for line in log[:-CHAT_LINES]] for name, log in chat_logs(data).items()]
    chat = list(islice(filter(None, chain(*zip_longest(*logs))), size - int(size * _CONFIDENCES)))
    confidences = personal_statements(data)[: size - len(chat)]
    if len(chat) + len(confidences) < size:
        raise InvalidInput(f"--crowd: the data holds only {len(chat) + len(confidences)} messages")
    ids = {nick: f"crowd-{number}" for number, nick in enumerate(dict.fromkeys(nick for _, nick, _ in chat))}
    rooms: dict[str, dict[str, None]] = {}
    said = [(f"crowd-{log}", ids[nick], text) for log, nick, text in chat]
    people = list(ids.values())
    for number, text in enumerate(confidences):
        speaker = people[number % len(people)]
        said.append((f"dm-{speaker}", speaker, text))
    for room, speaker, _ in said:
        rooms.setdefault(room, {})[speaker] = None
    return [
        *(person(person_id, nick) for nick, person_id in ids.items()),
        *(
            channel(room, members, "dm" if room.startswith("dm-") else "private")
            for room, members in rooms.items()
        ),
        *(message(number, *one) for number, one in enumerate(said)),
    ]


def personal_statements(data: Data) -> list[str]:
    statements = []
    for row in data.rows("capid", "train.jsonl"):
        spans = [span for span, label in row["piis"].items() if label["type"] in _PERSONAL]
        statements += [one for one in sentences(row["context"]) if mentions_any(one, spans)]
    return statements
