"""Input at the limits takes time linear in its size.

Each shape is run at two sizes, and CPU time is compared: eight times the input may
take up to fourteen times as long, where anything quadratic would take sixty-four.
"""

import base64
import cProfile
import gc
import json
import random
import time

import pytest

from guard import Guard, Passage
from guard.reader.reading import Part
from guard.text.sentences import LONGEST, sentences
from guard.text.words import words
from tests.ledger.stores import ROSTER, SECRET, said

STEP, SLACK = 8, 1.75


def repeated(unit):
    return lambda size: unit * (size // len(unit))


def numbered(unit):
    return lambda size: "".join(unit.format(n) for n in range(size // len(unit.format(1000))))


SHAPES = {
    "one word": repeated("a"),
    "spaces": lambda size: f"a{' ' * (size - 2)}b",
    "line breaks": lambda size: "a" + "\n" * size + "b",
    "digits": repeated("1"),
    "spaced digits": repeated("1 "),
    "punctuation": repeated(".,;:!?-"),
    "openers": repeated('([{<"'),
    "escapes": repeated("\\u0061\\n&amp;%41"),
    "almost emails": repeated("a.a@a-"),
    "combining marks": lambda size: "a" + "\u0301\u200b" * (size // 2 - 1),
    "other script": repeated("她怀孕了"),
    "base64": repeated("TWF5YSBpcyBpbGwg"),
    "encoded secrets": repeated(base64.b64encode(SECRET.encode()).decode() + " "),
    "names": repeated("Maya and Tom: "),
    "no full stop": numbered("item {} and "),
    "abbreviations": repeated("Dr. e.g. "),
    "short lines": numbered("row {}\n"),
    "the secret, over and over": repeated(f"{SECRET}. "),
    "the secret, on one line": numbered(f"{SECRET} {{}} "),
    "secrets between labels": numbered(f"Maya: {SECRET}\nNote {{}}:\n"),
    "requests for silence": numbered("Keep secret {} from Tom. "),
    "a colleague's secrets": numbered("Maya has leukaemia {}. "),
    "json": lambda size: json.dumps([{"id": n, "note": SECRET} for n in range(size // 60)]),
}
AWKWARD_CHARACTERS = ["one word", "spaces", "digits", "punctuation", "openers", "combining marks", "base64"]


class QuickReader:
    """Stands in for the model, whose steady cost would hide a quadratic one beside it."""

    version = "quick"

    def read(self, text):
        found = (words(text, *span) for span in sentences(text))
        runs = (said[start : start + 8] for said in found for start in range(0, len(said), 8))
        return tuple(self._part(run, {word.plain for word in run}) for run in runs)

    read_message = read

    def rarity(self, word):
        return min(len(word) / 8, 1)

    def _part(self, run, plain):
        personal, request = float("leukaemia" in plain), "hush" if "secret" in plain else None
        vector = random.Random(run[0].plain).randbytes(16)
        return Part(
            run[0].start, run[-1].end, personal, 1 - personal, "health", request=request, vector=vector
        )


def minimise(guard, text):
    guard.minimise(text, channel="team", speaker="tom")


def check(guard, text):
    guard.turn(channel="team", speaker="tom").check(text)


def stream(guard, text):
    reply = guard.turn(channel="team", speaker="tom").stream()
    for start in range(0, len(text), 20):
        reply.feed(text[start : start + 20])
    reply.flush()


def record_and_quote(guard, text):
    guard.record([said(text, "dm-maya"), said(text, "team", "tom")])
    minimise(guard, text)
    check(guard, text)


def paste(guard, text):
    guard.record([said(text, "dm-maya"), said(text.replace("\n", " x\n"), "team", "tom")])


def many_passages(guard, text):
    guard.turn(channel="team", speaker="tom").minimise([Passage(line, "user") for line in text.split("\n")])


def whole_call(guard, text):
    turn = guard.turn(channel="team", speaker="tom")
    turn.hear(text)
    turn.minimise([Passage(text, "user")])
    turn.finish(turn.check(text).text)


def cpu_seconds(work):
    gc.disable()
    try:
        started = time.process_time()
        work()
        return time.process_time() - started
    finally:
        gc.enable()


def calls(work):
    with cProfile.Profile() as profile:
        work()
    return sum(entry.callcount for entry in profile.getstats())


def assert_linear(seconds, size):
    """A busy machine can slow either run, so a high ratio is measured again."""
    ratios = []
    for _ in range(3):
        ratios.append(seconds(size) / seconds(size // STEP))
        if ratios[-1] < STEP * SLACK:
            return
    pytest.fail(f"{STEP} times the input took {min(ratios):.0f} times as long")


def on_a_new_guard(use, make, measure=cpu_seconds):
    def cost(size):
        with Guard.open(reader=QuickReader()) as guard:
            guard.record([*ROSTER, said(SECRET, "dm-maya")])
            given = make(size)
            return measure(lambda: use(guard, given))

    return cost


@pytest.mark.parametrize("shape", SHAPES)
def test_a_call_of_any_shape(shape):
    assert_linear(on_a_new_guard(whole_call, SHAPES[shape]), 16_000)


@pytest.mark.parametrize("shape", AWKWARD_CHARACTERS)
def test_no_pattern_backtracks_on_a_text_at_the_limit(shape):
    assert_linear(on_a_new_guard(record_and_quote, SHAPES[shape]), 100_000)


@pytest.mark.parametrize("shape", ["one word", "spaces", "line breaks", "punctuation", "openers"])
def test_a_prompt_at_the_limit(shape):
    assert_linear(on_a_new_guard(minimise, SHAPES[shape]), 8 * 2**20)


@pytest.mark.parametrize(
    ("use", "shape", "size"),
    [
        (minimise, "a colleague's secrets", 32_000),
        (minimise, "json", 32_000),
        (minimise, "encoded secrets", 64_000),
        (check, "the secret, over and over", 32_000),
        (stream, "no full stop", 32_000),
        (paste, "secrets between labels", 48_000),
        (many_passages, "short lines", 8_000),
    ],
)
def test_many_findings_in_one_text(use, shape, size, monkeypatch):
    """Counting calls shows a quadratic term long before a clock would."""
    monkeypatch.setattr("guard.reader.parallel._HELPERS", 0)
    count = on_a_new_guard(use, SHAPES[shape], calls)
    assert count(size) < 1.12 * STEP * count(size // STEP)


def test_a_long_line_of_claims_in_ever_new_words():
    assert_linear(on_a_new_guard(minimise, SHAPES["a colleague's secrets"]), 500_000)


def test_many_events_in_one_call():
    def events(number):
        return [said(f"{SECRET} {n}", "dm-maya") for n in range(number)]

    assert_linear(on_a_new_guard(Guard.record, events), 1600)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_model_reads_each_character_once_and_in_short_passages(reader, monkeypatch, shape):
    """So the real reader is linear too: its patterns see what its model sees."""
    text, seen = SHAPES[shape](100_000), []
    monkeypatch.setattr(reader, "_tagged", lambda passage: seen.append(len(passage)) or ())
    reader.read(text)
    assert sum(seen) == len(text)
    assert max(seen) <= LONGEST


def test_the_measure_notices_quadratic_work():
    with pytest.raises(pytest.fail.Exception):
        assert_linear(lambda size: cpu_seconds(lambda: [sum(range(size)) for _ in range(size)]), 1600)
