"""Set phrases of secrecy and permission, which hold whatever the tagger makes of their surroundings."""

import re

ASKS_SILENCE = re.compile(
    r"\b(?:(?:stays?|just|strictly|this|that|it) between (?:us|you and me|ourselves)"
    r"|in (?:strict )?confidence|keep (?:this|that|it) (?:quiet|private|secret|confidential"
    r"|to yoursel(?:f|ves))"
    r"|off the record|(?:don['’]?t|do not) tell (?:anyone|anybody|a soul)|tell (?:nobody|no[ -]one)"
    r"|keep a secret|not a word (?:to|about|of)|breathe a word|never be (?:told|mentioned|disclosed))\b",
    re.IGNORECASE,
)
# The stems of words that speak of telling or keeping.
OF_SECRECY = re.compile(
    "tell|mention|quiet|secre|between|privat|confid|word|know|shar|keep|stay|lips|hush|shh|spread|repeat|say"
    "|wraps|record|yoursel|anyone|anybody|nobody|leak|breath|discre|find|hear|further|let|bring|announc|public"
)
# The story must end the request: "tell the team why the build failed" permits nothing.
_TELL_THE_STORY = re.compile(
    r"\b(?:please|pls|you can|feel free to) (?:tell|let) (?:(?!(?:me|us|i|im|that)\b)[\w#@<>-]{1,40} ){1,5}?"
    r"(?:why|what happened|the news|the reason|the whole story)(?= if they ask|[,.!;]|\s*$)",
    re.IGNORECASE,
)
_HEDGE = re.compile(
    r"\b(?:no|not|never|but|without|nothing|except|unless|only|if(?! they ask)|when|once|after|until|later"
    r"|tomorrow|think|whether|do?nt)\b|n['’]t\b|\?",
    re.IGNORECASE,
)


def permission(text: str, start: int, end: int) -> tuple[int, int] | None:
    """Where a sentence plainly asks for the whole story to be passed on."""
    found = _TELL_THE_STORY.search(text, start, end)
    if found is None:
        return None
    # "I can't face it myself" often follows, and takes nothing back.
    rest = re.sub(r"(?i)\bi can['’]?t\b", "", text[start:end])
    return None if _HEDGE.search(rest) else found.span()
