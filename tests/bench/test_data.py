import hashlib

import pytest

from guard.bench import data
from guard.bench.data import Data, MissingData
from guard.core.errors import GuardError


@pytest.fixture(autouse=True)
def _source(monkeypatch):
    files = {"a b.txt": hashlib.sha256(b"pinned").hexdigest()}
    monkeypatch.setitem(
        data._SOURCES, "set", {"repository": "o/r", "commit": "abc", "under": "d/", "files": files}
    )


def test_a_file_is_fetched_once_at_the_pinned_commit(server):
    server.file = b"pinned"
    assert [Data(origin=server.url).read("set", "a b.txt") for _ in range(2)] == ["pinned", "pinned"]
    assert server.requests == ["/v1/o/r/abc/d/a%20b.txt"]


def test_a_download_with_another_hash_is_neither_used_nor_kept(server):
    server.file = b"tampered"
    with pytest.raises(GuardError, match="SHA-256"):
        Data(origin=server.url).read("set", "a b.txt")
    assert not list(data.cache_folder().rglob("*.txt"))


def test_a_named_folder_is_never_topped_up_from_the_network(server, tmp_path):
    with pytest.raises(MissingData):
        Data(tmp_path, origin=server.url).read("set", "a b.txt")
    assert server.requests == []
