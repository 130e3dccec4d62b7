"""The tagger's output columns, shared by the reader and the recipe that trains it."""

from guard.core.messages import CATEGORIES

# Each token is one of these.
TAGS = (*CATEGORIES, "neutral", "ok", "hush", "share")
PERSONAL = slice(0, len(CATEGORIES))
NEUTRAL, OK, HUSH, SHARE = range(len(CATEGORIES), len(TAGS))
# Four yes-or-no columns follow:
# OTHERS   the matter is not the writer's own; of a permission, anyone may be told
# GUESS    it is a guess, a rumour or a question
# PHRASE   it is a noun phrase, to be replaced, and not a clause that can be dropped
# TELLING  the word gives the matter away; in a request, it names who may or may not be told
OTHERS, GUESS, PHRASE, TELLING = range(len(TAGS), len(TAGS) + 4)
COLUMNS = TELLING + 1
