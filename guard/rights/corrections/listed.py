"""Whether a finding is owed only to words that a policy lists as never personal."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from guard.core.results import Finding
from guard.policy.allow_list import allow_list, holds_everywhere
from guard.policy.binding import PolicySet
from guard.policy.schema import THRESHOLDS, Policy
from guard.reader.reading import Reader
from guard.rights.corrections.grounds import Grounds
from guard.text.words import plain_words
from guard.tracing.verdicts import Verdicts

# Keeps the sentence whole for the reader.
_STAND_IN = "this"
_MARGIN = 100


def policies_listing(finding: Finding, verdicts: Verdicts, policies: PolicySet) -> list[Policy]:
    """The policies whose lists count: those of either end, and those that hold everywhere."""
    everywhere = [one for one in policies.policies.values() if one.never_personal and holds_everywhere(one)]
    source = verdicts.workspace.channels[finding.shared_in or verdicts.channel.id]
    ends = (*verdicts.own_policies, *policies.governing(source.id, source.name, source.setting))
    # A policy on trial opens nothing to a channel that is enforced.
    is_trial = all(one.shadow for one in verdicts.own_policies)
    return everywhere + [one for one in ends if one.never_personal and (is_trial or not one.shadow)]


@dataclass(frozen=True, slots=True)
class Listed:
    policies: Sequence[Policy]
    reader: Reader
    # Whether a text would pass the check of a reply.
    passes: Callable[[str], bool]

    def touches(self, text: str, finding: Finding) -> bool:
        return any(self._spans(text, finding.start, finding.end))

    def explains(self, text: str, grounds: Grounds) -> bool:
        """Adding a ticket id to a secret must not free it, so the rest is judged again without the id."""
        finding, held = grounds.finding, grounds.held
        rest = self._masked(text, finding.start, finding.end)
        if rest is None:
            return False
        if set(plain_words(rest)) <= {_STAND_IN}:
            return True
        # A label's terms are not stored, so they are looked for in the text.
        if (
            held is None
            and finding.shared_in
            and any(one.request == "hush" for one in self.reader.read(text))
        ):
            return False
        return self._is_plain(rest, grounds) and self.passes(rest)

    def _is_plain(self, text: str, grounds: Grounds) -> bool:
        cautions = (one.caution for one in grounds.verdicts.policies if one.has_say_on("caution"))
        threshold = min(THRESHOLDS[one] for one in cautions)
        return all(part.personal < threshold for part in self.reader.read(text))

    def _masked(self, text: str, start: int, end: int) -> str | None:
        """That stretch with a stand-in for each listed thing, or None if there is none."""
        pieces, position = list[str](), start
        for first, last in sorted(self._spans(text, start, end)):
            if first >= position or not pieces:
                pieces += [text[position:first], _STAND_IN]
            position = max(position, last)
        masked = "".join((*pieces, text[position:end]))
        return None if masked == text[start:end] else masked

    def _spans(self, text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
        offset = max(start - _MARGIN, 0)
        for policy in self.policies:
            for first, last in allow_list(policy.never_personal).spans(text[offset : end + _MARGIN]):
                if first + offset < end and last + offset > start:
                    yield first + offset, last + offset
