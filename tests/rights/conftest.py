from contextlib import ExitStack

import pytest

from guard import Guard
from tests.office import Office


class Clock:
    now = 1_900_000_000.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def office_under(reader, clock, tmp_path):
    """An office on disk, under the policy files given by name. Called again, it is a second replica."""
    folder = tmp_path / "policies"
    folder.mkdir()

    def opened(**files):
        for name, text in files.items():
            (folder / f"{name}.yaml").write_text(text)
        guard = Guard.open(tmp_path / "data", policies=folder if files else None, reader=reader, clock=clock)
        return Office(stack.enter_context(guard))

    with ExitStack() as stack:
        yield opened


@pytest.fixture
def guard(reader, clock):
    with Guard.open(reader=reader, clock=clock) as opened:
        yield opened


@pytest.fixture
def rights(guard):
    return guard.rights
