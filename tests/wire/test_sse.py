from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from guard.wire.sse import Decoder, frame

seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)
cuts = st.lists(st.integers(0, 120), max_size=12)
SCRAPS = [
    b"data",
    b":",
    b" ",
    b"\r",
    b"\n",
    b"\r\n",
    b"event",
    b"x",
    b"\xff",
    b"\xef\xbb\xbf",
    "\u2028".encode(),
]


def decode(raw, at=()):
    decoder = Decoder()
    bounds = [0, *sorted(at), len(raw) + 200]
    return [data for a, b in pairwise(bounds) for data in decoder.feed(raw[a:b])] + decoder.flush()


@seeded
@given(st.lists(st.sampled_from(SCRAPS) | st.binary(max_size=3), max_size=60).map(b"".join), cuts)
def test_where_bytes_are_cut_never_matters(raw, at):
    assert decode(raw, at) == decode(raw)


@seeded
@given(
    st.lists(
        st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\r\n"), min_size=1), min_size=1)
    ),
    st.sampled_from(["\n", "\r", "\r\n"]),
    cuts,
)
def test_every_event_comes_back_whole(events, end, at):
    raw = "".join(f": hi{end}" + "".join(f"data: {line}{end}" for line in lines) + end for lines in events)
    assert decode(raw.encode(), at) == ["\n".join(lines).encode() for lines in events]


def test_unicode_line_breaks_neither_end_a_line_nor_are_written():
    assert decode("\ufeffdata:a\u2028b\x85c".encode()) == ["a\u2028b\x85c".encode()]
    assert frame({"type": "t", "text": "\u2028"}) == b'event: t\ndata: {"type":"t","text":"\\u2028"}\n\n'
