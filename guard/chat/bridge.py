"""Carries one workspace's events and checks between its platform and the guard."""

import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import TypeVar

from guard.chat.consent import ConsentDialogue, is_command
from guard.chat.failures import NOTICE, Withheld, log, report
from guard.chat.journal import LOST_DECLARATIONS, Event, Journal
from guard.chat.recent import Recent
from guard.chat.rosters import Rosters
from guard.chat.screening import screen
from guard.chat.spool import Spool
from guard.chat.values import Address, Member, Platform, Room, Said
from guard.client import Client
from guard.core.errors import GuardError, InvalidInput, Unavailable
from guard.core.events import Limits
from guard.core.results import Decision

T = TypeVar("T")
_PATIENCE_SECONDS = 45
_MOST_MENTIONS = 20
_RETRY_SECONDS = 5


@dataclass(frozen=True, slots=True)
class Options:
    roster_seconds: float = 60
    roles: Mapping[str, Collection[str]] = field(default_factory=dict)
    consent: bool = True


class WorkspaceBridge:
    """Methods that report an event return at once. The others wait for all earlier events."""

    def __init__(
        self, client: Client, platform: Platform, options: Options, spool: Spool | None = None
    ) -> None:
        self.client, self.platform, self.options = client, platform, options
        self._journal = Journal(client, spool)
        self._rosters = Rosters(platform, self._journal, options.roster_seconds, options.roles)
        self.consent = ConsentDialogue(client, platform, self.room)
        self._obeyed: Recent[tuple[str, str], None] = Recent()
        self._in_order = ThreadPoolExecutor(1, "guard-events")
        self._errands = ThreadPoolExecutor(2, "guard-errands")
        self._retry_at = 0.0
        self._closing = threading.Event()
        self._note(self._journal.recover)
        self._note(self._rosters.introduce_all)
        self._catching_up = threading.Thread(target=self._catch_up, name="guard-catch-up", daemon=True)
        self._catching_up.start()

    def said(self, *messages: Said) -> None:
        def work() -> None:
            for said in messages:
                self._journal.add(self._message(said))

        self._note(work)

    def obeys(self, said: Said) -> bool:
        """Whether a message in someone's own DM is a command for the guard, which is then carried out."""
        if not (self.options.consent and is_command(said.text)):
            return False

        def obey() -> None:
            with suppress(Unavailable):
                self.settle()
            self.consent.obey(said.address.speaker, said.text)

        if self._obeyed.add((said.address.channel, said.id), None):
            self.errand(obey)
        return True

    def edited(self, said: Said, event_id: str | None = None) -> None:
        def work() -> None:
            message = self._message(said)
            edit = {key: message[key] for key in ("id", "channel", "speaker", "text")}
            self._journal.add(edit | {"type": "edit", "event_id": event_id})

        self._note(work)

    def deleted(self, channel: str, message_id: str) -> None:
        def work() -> None:
            self._rosters.room(channel)
            self._journal.add({"type": "delete", "channel": channel, "id": message_id})

        self._note(work)

    def room_changed(self, channel: str, joined: Collection[str] = (), left: Collection[str] = ()) -> None:
        def work() -> None:
            self._rosters.changed(channel, joined, left)
            self._rosters.room(channel)

        self._note(work)

    def member_changed(self, member: Member) -> None:
        self._note(partial(self._rosters.declare, member))

    def room(self, channel: str) -> Room | None:
        return self._wait(partial(self._rosters.room, channel))

    def settle(self) -> None:
        self._wait(lambda: None)

    def resolve(self, address: Address) -> Address:
        """The address as the guard must be given it: read by anyone, unless its readers are known."""

        def work() -> Address:
            room = self._rosters.room(address.channel)
            for person in (address.speaker, *(address.audience or ())):
                self._rosters.introduce(person)
            if room is None:
                return replace(address, audience=address.audience or ())
            # "You" is the reader, if there is only one.
            readers = address.audience or [member.id for member in room.members]
            return replace(address, speaker=readers[0]) if len(readers) == 1 else address

        return self._wait(work)

    def screen(self, texts: Sequence[str], address: Address, context: str = "") -> list[str]:
        """What may be sent of each text. Raises `Withheld` if that is nothing, or if the guard is down."""
        if not any(map(str.strip, texts)):
            return list(texts)
        try:
            return screen(texts, partial(self._check, self.resolve(address)), context)
        except Withheld:
            raise
        except GuardError as error:
            report("a text could not be checked, so it was not sent", error)
            raise Withheld(NOTICE) from None

    def ask_owners(self, decision: str, address: Address) -> None:
        # Nobody can agree to readers who are unknown.
        if self.options.consent and address.audience != ():
            self.errand(partial(self.consent.ask_owners, decision))

    def apologise(self, address: Address) -> None:
        self._errands.submit(self.platform.post, address, NOTICE).add_done_callback(_report)

    def errand(self, work: Callable[[], object]) -> None:
        """Runs `work` in the background, once all earlier events have been dealt with."""
        self._in_order.submit(lambda: self._errands.submit(work).add_done_callback(_report))

    def close(self) -> None:
        self._closing.set()
        self._catching_up.join()
        _report(self._in_order.submit(self._flush))
        self._errands.shutdown()
        self._in_order.shutdown()

    def _catch_up(self) -> None:
        """With no event to prompt it: sends what is waiting, and reads on in a long list of people."""
        # An executor refuses work once Python is exiting.
        with suppress(RuntimeError):
            while not self._closing.wait(_RETRY_SECONDS):
                self._note(self._rosters.introduce_all).exception()

    def _check(self, address: Address, text: str) -> Decision:
        ask = partial(self.client.check, _encodable(text), **asdict(address))
        try:
            decision = ask()
        except InvalidInput as error:
            if error.code not in LOST_DECLARATIONS:
                raise
            self._wait(self._journal.redeclare)
            decision = ask()
        if decision.action != "allow":
            self.ask_owners(decision.id, address)
        return decision

    def _message(self, said: Said) -> Event:
        address = said.address
        if said.is_by_member:
            self._rosters.spoke(address.speaker, address.channel)
        room = self._rosters.room(address.channel, said.not_kinds)
        for person in (address.speaker, *said.mentions[:_MOST_MENTIONS]):
            self._rosters.introduce(person)
        # Unknown readers are anyone for a reply, but nobody for what is said.
        audience = address.audience or (None if room else (address.speaker,))
        text = "\n".join(filter(None, [said.text, said.attached and said.attached()]))
        if len(text) > Limits().text_characters:
            log.warning(
                "a message in %s is recorded only to %d characters", address.channel, Limits().text_characters
            )
        return {
            "type": "message",
            "id": said.id,
            "channel": address.channel,
            "speaker": address.speaker,
            "text": _encodable(text[: Limits().text_characters]),
            "thread": address.thread,
            "audience": audience and list(audience),
        }

    def _note(self, work: Callable[[], object]) -> Future[None]:
        def then_flush() -> None:
            work()
            # A guard that hangs would otherwise cost a time-out for every event.
            if time.monotonic() >= self._retry_at:
                self._flush()
            else:
                self._journal.keep()

        job = self._in_order.submit(then_flush)
        job.add_done_callback(_report)
        return job

    def _wait(self, work: Callable[[], T]) -> T:
        def then_flush() -> T:
            result = work()
            self._flush()
            return result

        job = self._in_order.submit(then_flush)
        try:
            return job.result(_PATIENCE_SECONDS)
        except TimeoutError:
            job.cancel()
            raise Unavailable("earlier events are still being recorded") from None

    def _flush(self) -> None:
        try:
            self._journal.flush()
        except Unavailable:
            self._retry_at = time.monotonic() + _RETRY_SECONDS
            self._journal.keep()
            raise
        self._retry_at = 0


def _encodable(text: str) -> str:
    """JSON can carry half of an emoji, which the guard would refuse along with the rest."""
    return text.encode(errors="replace").decode()


def _report(done: Future[T]) -> None:
    if error := done.exception():
        report("background work failed", error)
