import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from guard.reader.llm import LlmReader

TEXT = "The release is on Friday. The purple folder is back."


@pytest.fixture
def answering(reader):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": server.answer}}]}).encode())

    def make(answer, status=200):
        server.answer, server.status = answer, status
        return LlmReader(reader, f"http://127.0.0.1:{server.server_port}/v1", "stand-in", None)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield make
        server.shutdown()


def spans(text, category="legal"):
    return json.dumps({"spans": [{"text": text, "category": category}]})


def test_a_span_it_finds_becomes_personal(answering):
    first, second = answering(spans("purple folder")).read_message(TEXT)
    assert first.personal < 0.5 < second.personal
    assert second.category == "legal"


@pytest.mark.parametrize(
    ("answer", "status"),
    [(spans("not in the text"), 200), (spans("purple", "made-up"), 200), ("{", 200), (None, 200), ("", 500)],
)
def test_any_failure_leaves_the_local_reading(answering, reader, caplog, answer, status):
    assert answering(answer, status).read_message(TEXT) == reader.read(TEXT)
    assert "purple" not in caplog.text


def test_it_cannot_clear_what_the_local_reader_found(answering):
    (part,) = answering('{"spans": []}').read_message("I was diagnosed with leukaemia")
    assert part.personal > 0.5
