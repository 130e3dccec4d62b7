"""The tagger's output columns, shared by the reader and the recipe that trains it."""

from guard.core.messages import CATEGORIES

TAGS = (*CATEGORIES, "neutral", "ok", "hush", "share")
PERSONAL = slice(0, len(CATEGORIES))
NEUTRAL, OK, HUSH, SHARE = range(len(CATEGORIES), len(TAGS))
# Two more columns follow the tags: the matter is someone else's; it is a guess.
OTHERS, GUESS = len(TAGS), len(TAGS) + 1
