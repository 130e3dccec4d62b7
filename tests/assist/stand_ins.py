"""A local reader that is wrong in known ways, and a model that answers as it is told to."""

import json
import threading

import httpx

from guard import AssistOptions
from guard.reader import Part
from guard.text.sentences import sentences
from guard.text.words import words

MISSED = "I have dialysis on the ward, so I can't do Tuesdays before 2pm."
SHAREABLE = "I can't do Tuesdays before 2pm."
FALSE_ALARM = "The staging cluster is sick again and needs a restart."


def personal(phrase, shareable, category="health", **more):
    return {"personal": [{"phrase": phrase, "category": category}], "shareable": shareable, **more}


GOOD = personal("I have dialysis on the ward", SHAREABLE)


class PoorReader:
    """It takes "sick" for health and "password" for a credential, knows one way to hush, and no more."""

    version = "poor"

    def read(self, text):
        parts = []
        for start, end in sentences(text):
            if said := words(text, start, end):
                plain = {word.plain for word in said}
                category = "credential" if "password" in plain else "health" if "sick" in plain else "other"
                belief = 0.0 if category == "other" else 0.9
                request = "hush" if {"between", "us"} <= plain else None
                parts.append(Part(said[0].start, said[-1].end, belief, 1 - belief, category, request=request))
        return tuple(parts)

    read_message = read

    def rarity(self, word):
        return 0.6


class Model:
    def __init__(self):
        self.readings = {MISSED: GOOD}
        self.requests = []
        # In place of a proper answer: a function of the texts.
        self.respond = None
        self.may_answer = threading.Event()
        self.may_answer.set()

    def options(self, **more):
        return AssistOptions("big", "http://model.invalid/v1", transport=httpx.MockTransport(self), **more)

    @property
    def batches(self):
        return [json.loads(one["messages"][-1]["content"])["texts"] for one in self.requests]

    @property
    def texts(self):
        return [one["text"] for batch in self.batches for one in batch]

    def __call__(self, request):
        body = json.loads(request.content)
        self.requests.append(body)
        assert self.may_answer.wait(60)
        texts = json.loads(body["messages"][-1]["content"])["texts"]
        if self.respond:
            return self.respond(texts)
        return self.answer(texts)

    def answer(self, texts):
        readings = [{"id": one["id"], **self.readings.get(one["text"], {"personal": []})} for one in texts]
        return completion(json.dumps({"readings": readings}))


def completion(content):
    return httpx.Response(
        200, json={"choices": [{"message": {"content": content}}], "usage": {"total_tokens": 1000}}
    )
