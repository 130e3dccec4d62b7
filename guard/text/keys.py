"""The names of JSON members and of tools."""

import re

_WORD_BREAK = re.compile(r"_+|(?<=[a-z])(?=[A-Z])")


def key_words(name: str) -> str:
    """`home_address` and `homeAddress` as the words they stand for. An email address stays whole."""
    return name if "@" in name else _WORD_BREAK.sub(" ", name).strip()
