"""The closed vocabulary of a policy file."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Literal, Self

from pydantic import Field

from guard.core.beliefs import DOUBT, LIKELY, SLIGHT_RISK
from guard.policy.tools import Tool
from guard.policy.values import (
    ANY_SPELLING,
    CategoryNames,
    Duration,
    Model,
    Names,
    PolicyName,
    Retention,
    Roles,
    Text,
    Texts,
    one_or_more,
)

Effect = Literal["allow", "redact", "block", "ask"]
Caution = Literal["low", "normal", "high", "highest"]
ChannelKind = Literal["dm", "private", "public", "external", "meeting"]
Term = Literal["none", "confidence", "permission"]
Kinds = Annotated[tuple[Annotated[ChannelKind, ANY_SPELLING], ...], one_or_more(ChannelKind)]

# The risk from which a clause counts as personal.
THRESHOLDS: dict[Caution, float] = {"low": LIKELY, "normal": DOUBT, "high": 0.18, "highest": SLIGHT_RISK}
NOTICE = "I can't share that here."
# From the mildest.
SEVERITY: tuple[Effect, ...] = ("allow", "ask", "redact", "block")

# Not `shadow`: building on a policy that is on trial must not switch protection off.
_INHERITED = frozenset(
    {"restricted", "practical", "outsiders", "unattributed", "caution", "notice", "retention"}
)


class Rule(Model):
    """Applies when all its conditions hold. A list holds when any one of its items does."""

    action: Annotated[Effect, ANY_SPELLING]
    name: str = Field("", description="Names the rule in findings and in the audit log.", max_length=80)
    category: CategoryNames = Field((), description="Kinds of personal information. Default: all.")
    subject_role: Roles = Field((), description="It is about someone with one of these roles.")
    subject_not: Roles = Field((), description="It is about someone with none of these roles.")
    shared_in: Names = Field((), description="Ids or name patterns of where it was said.")
    shared_in_kind: Kinds = Field((), description="The kind of channel it was said in.")
    audience_all: Roles = Field((), description="To allow: every reader but its speaker has such a role.")
    audience_any: Roles = Field((), description="To withhold: some reader has one of these roles.")
    audience_beyond: Roles = Field(
        (), description="To withhold: some reader, other than its speaker and subject, has no such role."
    )
    terms: Annotated[tuple[Annotated[Term, ANY_SPELLING], ...], one_or_more(Term)] = Field(
        (), description="How it was shared. An allow rule covers a confidence only if it says so."
    )
    restricted: bool | None = Field(None, description="Some reader could not read it where it was said.")
    older_than: Duration | None = Field(None, description="It was said longer ago than this.")
    newer_than: Duration | None = Field(None, description="It was said no longer ago than this.")


class Category(Model):
    """A category of the organisation's own."""

    patterns: Texts = Field((), description="Regular expressions, in RE2 syntax. Case is ignored.")
    words: Names = Field((), description="Words or phrases, in any inflection.")
    examples: Texts = Field((), description="Sentences. Text that means much the same falls in the category.")


class NeverPersonal(Model):
    """What is never a reason to withhold a text."""

    words: Names = Field((), description="Words or phrases. Case and punctuation are ignored.")
    patterns: Texts = Field((), description="Regular expressions, in RE2 syntax, that match whole words.")
    addresses: Texts = Field((), description="Phone numbers, and email, web or postal addresses.")

    def __bool__(self) -> bool:
        return bool(self.words or self.patterns or self.addresses)

    def plus(self, other: "NeverPersonal") -> Self:
        return self.model_copy(update={key: (*listed, *getattr(other, key)) for key, listed in self})


class Policy(Model):
    """A policy. Once loaded, it holds everything it inherited."""

    name: str = Field("", description="Taken from the file's name.")
    description: str = ""
    extends: PolicyName | None = Field(None, description="Default: whatever would govern the channel.")
    floor: bool = Field(False, description="Applies to every channel, and nothing can loosen it.")
    channels: Names = Field((), description="Channel ids or name patterns to bind to.")
    kinds: Kinds = Field((), description="Kinds of channel it is the default for.")
    restricted: Annotated[Literal["redact", "block", "ask"], ANY_SPELLING] = Field(
        "redact", description="For personal text that some reader could not read where it was said."
    )
    practical: Annotated[Literal["allow", "redact", "block"], ANY_SPELLING] = Field(
        "allow", description="For such text when it is not personal."
    )
    outsiders: Annotated[Literal["allow", "redact", "block"], ANY_SPELLING] | None = Field(
        None,
        description="For anything said here, when an outsider elsewhere who could not read it would get it. "
        "Default: redact in an external channel, else allow.",
    )
    unattributed: Annotated[Literal["allow", "redact", "block"], ANY_SPELLING] = Field(
        "redact", description="For personal text about a particular person, with no known origin."
    )
    caution: Annotated[Caution, ANY_SPELLING] = Field("normal", description="How soon doubt withholds.")
    notice: Text = Field(NOTICE, description="Posted in place of a blocked reply.")
    retention: Retention = Field(None, description="How long the words of a message are kept.")
    shadow: bool = Field(False, description="Record what would be withheld here, and withhold nothing.")
    except_in_shadow: bool = Field(False, description="For a floor: channels may go into shadow mode.")
    categories: dict[str, Category] = Field({}, description="The organisation's own categories, by name.")
    never_personal: NeverPersonal = Field(NeverPersonal(), description="An allow-list.")
    tools: dict[str, Tool] = Field({}, description="Tools by name or pattern, for the whole workspace.")
    rules: Annotated[tuple[Rule, ...], one_or_more(Rule, commas=False)] = ()

    def has_say_on(self, setting: str) -> bool:
        """A floor binds only the settings that it names."""
        return not self.floor or setting in self.model_fields_set

    def for_outsiders(self, said_in: ChannelKind) -> Effect:
        """The default goes by kind, so that giving a client's channel another policy opens nothing."""
        return self.outsiders or ("redact" if said_in == "external" and not self.floor else "allow")

    def on_top_of(self, parent: "Policy") -> Self:
        """Settings left out are the parent's. Rules and categories add to the parent's."""
        taken = (_INHERITED & parent.model_fields_set) - self.model_fields_set
        own_names = {rule.name for rule in self.rules}
        inherited_rules = (
            rule.model_copy(update={"name": f"{parent.name}.{rule.name}"}) if rule.name in own_names else rule
            for rule in parent.rules
        )
        listed = {"never_personal": parent.never_personal.plus(self.never_personal)}
        return self.model_copy(
            update={
                **(listed if parent.never_personal else {}),
                **{setting: getattr(parent, setting) for setting in taken},
                "rules": (*inherited_rules, *self.rules),
                "categories": joined((parent.categories, self.categories)),
            }
        )


def joined(definitions: Iterable[Mapping[str, Category]]) -> dict[str, Category]:
    """Definitions of one name add up, so it does not matter which file is read first."""
    parts: dict[str, list[Category]] = {}
    for categories in definitions:
        for name, category in categories.items():
            parts.setdefault(name, []).append(category)
    return {
        name: Category.model_validate(
            {
                key: sorted({item for one in same for item in getattr(one, key)})
                for key in Category.model_fields
            }
        )
        for name, same in sorted(parts.items())
    }
