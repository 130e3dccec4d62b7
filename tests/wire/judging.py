"""A judge that withholds any text holding all of some words."""

from guard.wire.later import settle
from guard.wire.prompt import Prompt

PEOPLE = {"Maya", "Tom", "Omar Haddad"}


def walked(edit):
    prompt = Prompt(may_resume=lambda _: True)
    return prompt, edit(prompt.editor(PEOPLE.intersection))


def minimised(edit, *words):
    prompt, document = walked(edit)
    for passage in prompt.passages:
        prompt.passages[passage] = "" if all(word in passage.text for word in words) else passage.text
    return settle(document)
