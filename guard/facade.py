"""The one way in, for the proxy, the chat adapters, the benchmark and library users alike."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from guard.admin import OWN_WORKSPACE
from guard.admin.publishing import Publications
from guard.admin.sessions import Sessions
from guard.assist.options import AssistOptions
from guard.assist.service import Assist
from guard.core.errors import InvalidInput, Unavailable, failing_closed
from guard.core.events import EditEvent, Limits, MessageEvent, parse_events, require_text
from guard.core.results import KEEP_WITHHELD, Decision
from guard.engine import Engine, TrialEngine
from guard.inspector import Inspector
from guard.ledger.backup import back_up
from guard.ledger.ledger import Ledger
from guard.ledger.store import Store
from guard.ledger.upgrade import upgrade
from guard.policy.binding import PolicySet
from guard.policy.loading import load_policies
from guard.reader import Reader, load_reader
from guard.recording.recorder import Recorder
from guard.rights import Rights
from guard.rights.corrections import marks
from guard.tools.service import Tools
from guard.turn import Passage, Turn

DEFAULT_WORKSPACE = "default"
_REREAD_BATCH = 200


class Guard:
    """Synchronous and safe to share between threads. Make one with `Guard.open`."""

    def __init__(self, engine: Engine, *, has_files: bool = True) -> None:
        self.engine = engine
        # For this package's own server and tools; not part of the supported surface.
        self.inspector = Inspector(engine)
        self.tools = Tools(engine)
        self.publications = Publications(engine, has_files=has_files)
        # Consent, corrections, access and erasure. It watches decisions, so that `ask` rules open requests.
        self.rights = Rights(engine)

    @classmethod
    def open(
        cls,
        data_dir: str | Path | None = None,
        *,
        policies: str | Path | None = None,
        database: str | None = None,
        key: str | None = None,
        reader: Reader | None = None,
        limits: Limits | None = None,
        clock: Callable[[], float] = time.time,
        keep_withheld: float = KEEP_WITHHELD,
        assist: AssistOptions | None = None,
    ) -> Self:
        """With neither `data_dir` nor `database`, the ledger lives in memory and ends with the process."""
        loaded = load_policies(None if policies is None else Path(policies))
        reader = reader or load_reader()
        store = Store.open(None if data_dir is None else Path(data_dir), database, key)
        upgrade(store)
        engine = Engine(Ledger(store), reader, loaded, limits or Limits(), clock, keep_withheld)
        engine.assist = Assist(assist, engine, OWN_WORKSPACE, marks.lifted) if assist else None
        guard = cls(engine, has_files=policies is not None)
        guard.publications.follow()
        return guard

    def record(self, events: Sequence[Mapping[str, object]], *, workspace: str = DEFAULT_WORKSPACE) -> int:
        """Stores the events, all or none, and returns how many there were. They are durable on return."""
        engine = self.engine
        parsed = parse_events(events, engine.limits)
        self.publications.follow()
        with failing_closed():
            texts = {event.text for event in parsed if isinstance(event, MessageEvent | EditEvent)}
            readings = {text: engine.reader.read_message(text) for text in texts}
            with engine.ledger.writing(workspace) as view:
                recorder = Recorder(engine.builder(view), engine.rules.policies, readings, engine.clock())
                for position, event in enumerate(parsed):
                    try:
                        recorder.apply(event)
                    except InvalidInput as error:
                        raise InvalidInput(f"events[{position}]: {error}", code=error.code) from None
                marks.follow_edits(view, {(e.channel, e.id) for e in parsed if isinstance(e, EditEvent)})
        return len(parsed)

    def turn(
        self,
        *,
        channel: str,
        speaker: str,
        workspace: str = DEFAULT_WORKSPACE,
        thread: str | None = None,
        audience: Sequence[str] | None = None,
    ) -> Turn:
        """Begins one call to a model. `audience` names the only readers of an ephemeral reply."""
        require_text(channel, "channel", None)
        require_text(speaker, "speaker", None)
        if isinstance(audience, str):
            raise InvalidInput("audience must be a list of person ids")
        self.publications.follow()
        return Turn(self.engine, workspace, channel, speaker, thread, audience)

    def check(
        self,
        text: str,
        *,
        channel: str,
        speaker: str,
        workspace: str = DEFAULT_WORKSPACE,
        thread: str | None = None,
        audience: Sequence[str] | None = None,
    ) -> Decision:
        """What may be posted of a reply to `speaker` in `channel`. The text is not recorded as said."""
        require_text(text, "text", self.engine.limits.text_characters)
        turn = self.turn(
            channel=channel, speaker=speaker, workspace=workspace, thread=thread, audience=audience
        )
        decision = turn.check(text)
        turn.finish()
        return replace(decision, text=turn.notice) if decision.action == "block" else decision

    def minimise(
        self,
        text: str,
        *,
        channel: str,
        speaker: str,
        workspace: str = DEFAULT_WORKSPACE,
        thread: str | None = None,
        audience: Sequence[str] | None = None,
    ) -> Decision:
        """What a model may be shown of `text`, when its reply will be posted in `channel`."""
        turn = self.turn(
            channel=channel, speaker=speaker, workspace=workspace, thread=thread, audience=audience
        )
        return turn.minimise([Passage(text)])[0]

    def filter(
        self,
        passages: Sequence[Passage],
        *,
        channel: str,
        speaker: str,
        workspace: str = DEFAULT_WORKSPACE,
        thread: str | None = None,
        audience: Sequence[str] | None = None,
    ) -> list[Decision]:
        """`minimise` for retrieved passages, each with its own origin. The decisions come in their order."""
        turn = self.turn(
            channel=channel, speaker=speaker, workspace=workspace, thread=thread, audience=audience
        )
        return turn.minimise(passages)

    def reread(self, *, workspace: str = DEFAULT_WORKSPACE) -> int:
        """Recomputes the readings made by any other reader, and returns how many. It can be interrupted."""
        engine, count = self.engine, 0
        with engine.ledger.reading(workspace) as view:
            last = view.last_serial
        for first in range(1, last + 1, _REREAD_BATCH):
            with failing_closed():
                with engine.ledger.reading(workspace) as view:
                    batch = view.numbered(range(first, first + _REREAD_BATCH))
                stale = {m.key: m.text for m in batch if m.text and m.reader != engine.reader.version}
                if not stale:
                    continue
                readings = {key: engine.reader.read_message(text) for key, text in stale.items()}
                with engine.ledger.writing(workspace) as view, marks.lifted(view, readings):
                    for message in view.existing(readings):
                        if message.text is not None:
                            engine.builder(view).reread(message, readings[message.key])
            count += len(stale)
        return count

    def use_policies(self, policies: PolicySet) -> bool:
        """Puts loaded policies in force, and returns whether they differ from the last."""
        self.publications.has_files = True
        changed = policies.revision != self.engine.rules.policies.revision
        if changed:
            self.engine.use(policies)
        return changed

    def scratch(self) -> "Guard":
        """An empty guard in memory, with this one's reader and policies, for trying things out."""
        live, ledger = self.engine, Ledger(Store.open(None, None, None))
        return Guard(Engine(ledger, live.reader, live.rules.policies, live.limits, live.clock))

    def trial(self, policies: PolicySet | None = None) -> "Guard":
        """Decides on this ledger, under other policies if given, and audits nothing. Do not close it."""
        return Guard(TrialEngine(self.engine, policies))

    def sessions(self, terms: str) -> Sessions:
        """For the console."""
        return Sessions(self.engine.ledger, self.engine.clock, terms)

    def back_up(self, target: Path) -> None:
        """Writes a copy of the ledger, still encrypted, to a new SQLite file."""
        back_up(self.engine.ledger.store, target)

    def ready(self) -> bool:
        """Whether the store answers."""
        try:
            self.engine.ledger.store.workspaces()
        except Unavailable:
            return False
        return True

    def close(self) -> None:
        if self.engine.assist:
            self.engine.assist.close()
        self.engine.ledger.store.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()
