from contextlib import ExitStack

import pytest

from guard import Guard
from tests.assist.stand_ins import Model, PoorReader
from tests.office import Office


class Clock:
    now = 1_800_000_000.0

    def __call__(self):
        return self.now


@pytest.fixture
def model():
    return Model()


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def open_guard(model, clock):
    with ExitStack() as stack:

        def opened(folder=None, policies=None, reader=None, **options):
            assist = model.options(**{"wait": 120} | options)
            return stack.enter_context(
                Guard.open(
                    folder, policies=policies, reader=reader or PoorReader(), clock=clock, assist=assist
                )
            )

        yield opened


@pytest.fixture
def office(open_guard):
    return Office(open_guard())
