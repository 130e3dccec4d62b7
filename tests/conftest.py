import pytest

from guard import Guard
from guard.reader import load_reader
from tests.office import Office


@pytest.fixture(scope="session")
def reader():
    return load_reader()


@pytest.fixture
def guard(reader):
    with Guard.open(reader=reader) as opened:
        yield opened


@pytest.fixture
def office(guard):
    return Office(guard)
