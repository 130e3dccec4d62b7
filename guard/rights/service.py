"""Access, erasure and the audit trail; with consent and corrections, all of `Rights`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from guard.assist import kept
from guard.core.errors import InvalidInput
from guard.core.grants import ADMIN
from guard.core.results import AuditRecord
from guard.rights import erasure, export, purging, retention, trail
from guard.rights.audit import AuditFilter
from guard.rights.corrections import excerpts
from guard.rights.corrections.service import Correcting, forget_corrections
from guard.rights.directory import Directory, id_for
from guard.rights.holdings import find, held_in, may_see, owned
from guard.rights.values import Disclosure
from guard.rights.webhook import Webhook
from guard.text.words import plain_words

_MOST_FOUND = 100


class Rights(Correcting):
    """The caller vouches for who `person` is. Like the guard, it is synchronous and thread-safe."""

    def told_by(
        self, person: str, *, everything: bool = False, workspace: str = "default"
    ) -> list[Disclosure]:
        """What they said in their DMs, and elsewhere what is personal, or `everything`. Oldest first."""
        with self._reading(workspace) as view:
            said = (
                m for m in view.numbered(view.index.said_by(person)) if m.origin.speaker == person and m.text
            )
            return [
                held.describe(view)
                for message in sorted(said, key=lambda one: one.serial)
                if may_see(view, person, message)
                for held in held_in(message)
                if everything or held.is_personal or message.origin.setting.kind == "dm"
            ]

    def forget(
        self,
        person: str,
        disclosures: Sequence[str] | None = None,
        *,
        channel: str | None = None,
        workspace: str = "default",
    ) -> int:
        """Deletes their own messages: those holding `disclosures`, those in `channel`, or else all.

        Returns how many. The assistant's replies that restate them go too, and tombstones stay.
        """
        with self._writing(workspace) as view:
            view.person(person)
            place = None if channel is None else view.channel(channel).id
            chosen = view.numbered(
                view.index.said_by(person)
                if disclosures is None
                else [owned(view, one, person).message.serial for one in disclosures]
            )
            own = [m for m in chosen if m.origin.speaker == person and place in (None, m.origin.channel)]
            erasure.entomb(view, erasure.with_echoes(view, own))
            excerpts.remove(view, excerpts.about(view, person))
            kept.erase(view, person)
        trail.log(self._engine, workspace, "forget", person, channel=channel)
        self._engine.ledger.store.drop_old_pages()
        return sum(message.text is not None for message in own)

    def export(self, person: str, *, everything: bool = False, workspace: str = "default") -> dict[str, Any]:
        """What is held about them, as JSON values. With `everything`, also what they could not read."""
        with self._reading(workspace) as view:
            document, disclosures = export.holdings(view, person, everything)
            if everything:
                document["withheld"] = excerpts.texts(
                    view, excerpts.about(view, person), self._engine.clock()
                )
                if wordings := kept.wordings_about(view, person, self._engine.clock()):
                    document["reworded_memory"] = wordings
        topics = [("person", person), *(("disclosure", one) for one in disclosures)]
        records = trail.in_full(self._engine, workspace, self._engine.trail(workspace).about(topics))
        document["decisions"] = list(export.decisions(records, person, disclosures, everything))
        operation = "export-everything" if everything else "export"
        trail.log(self._engine, workspace, operation, ADMIN, people=[person])
        return document

    def erase(self, person: str, *, workspace: str = "default") -> int:
        """Deletes the words of every message by them or about them, and returns how many. Tombstones stay."""
        with self._writing(workspace) as view:
            count = erasure.entomb(view, erasure.about(view, person))
            excerpts.remove(view, excerpts.about(view, person))
            kept.erase(view, person)
        trail.log(self._engine, workspace, "erase", ADMIN, people=[person])
        self._engine.ledger.store.drop_old_pages()
        return count

    def purge(self, person: str, *, workspace: str = "default") -> int:
        """Erases them, and their tombstones and name too. The guard then cannot protect their secrets."""
        with self._reading(workspace) as view:
            view.person(person)
            channels = [one.id for one in view.channels.values() if person in one.stints]
        # The trail goes first: once the person is gone, an interrupted purge could not be run again.
        self._engine.trail(workspace).remove_person(
            person, channels, lambda one: purging.anonymised(one, person)
        )
        with self._writing(workspace) as view:
            count = purging.purge(view, person)
            excerpts.remove(view, excerpts.about(view, person))
            kept.erase(view, person)
            forget_corrections(view, person)
        trail.log(self._engine, workspace, "purge", ADMIN, people=[purging.PURGED])
        self._engine.ledger.store.drop_old_pages()
        return count

    def expire(self, *, audit_seconds: float | None = None, workspace: str = "default") -> int:
        """Applies the policies' `retention`, and returns how many messages lost their words.

        Withheld words that have had their time go as well, and audit records older than `audit_seconds`.
        """
        now, policies, store = self._engine.clock(), self._engine.rules.policies, self._engine.ledger.store
        if audit_seconds is not None:
            self._engine.trail(workspace).expire(now - audit_seconds)
        with self._reading(workspace) as view:
            due = retention.due(view, policies, now)
            if not due and not excerpts.stale(view, now) and not kept.stale(view, now):
                return 0
        with self._writing(workspace) as view:
            count = retention.expire(view, due) if due else 0
            excerpts.remove(view, [*excerpts.stale(view, now), *kept.stale(view, now)])
        if due:
            trail.log(self._engine, workspace, "expire", ADMIN)
        store.drop_old_pages()
        return count

    def reveal(self, disclosure: str, *, admin: str = "", workspace: str = "default") -> Disclosure:
        """Its words, for an admin. They are returned only once the trail says so."""
        with self._reading(workspace) as view:
            if (held := find(view, disclosure)) is None:
                raise InvalidInput("there is no disclosure with that id", code="not_found")
            described = held.describe(view)
        trail.log(
            self._engine,
            workspace,
            "reveal",
            ADMIN,
            channel=described.channel,
            disclosures=[held],
            admin=admin,
        )
        return described

    def search(self, words: str, *, admin: str = "", workspace: str = "default") -> list[str]:
        """A disclosure id for each of the latest messages that hold all these words. It is audited."""
        if not (wanted := set(plain_words(words))):
            raise InvalidInput("give some words to look for")
        with self._reading(workspace) as view:
            said = (one for one in view.history() if one.text and one.source != "reply")
            matching = (one for one in said if wanted.issubset(plain_words(one.text or "")))
            found = [next(held_in(one)) for one in islice(matching, _MOST_FOUND)]
        trail.log(self._engine, workspace, "search", ADMIN, disclosures=found, admin=admin)
        return [held.id for held in found]

    def deliver_next(self, webhook: Webhook, *, workspace: str = "default") -> bool:
        """Makes one attempt to post a consent request, and returns whether any was due."""
        return webhook.deliver_next(self._engine, workspace)

    def directory(self, *, workspace: str = "default") -> Directory:
        """The names of people and channels, by id."""
        with self._reading(workspace) as view:
            return Directory.of(view)

    def audit(
        self, wanted: AuditFilter | None = None, *, workspace: str = "default"
    ) -> Iterator[AuditRecord]:
        """The trail, newest first. A filter may give a person or a channel by name."""
        wanted = wanted or AuditFilter()
        if wanted.person or wanted.channel:
            names = self.directory(workspace=workspace)
            person, channel = id_for(wanted.person, names.people), id_for(wanted.channel, names.channels)
            wanted = replace(wanted, person=person, channel=channel)
        records = self._engine.trail(workspace).between(wanted.since, wanted.until)
        return trail.in_full(self._engine, workspace, filter(wanted.matches, records))
