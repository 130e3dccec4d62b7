import pytest

from guard.server.app import create_app
from guard.server.running import serve_in_thread
from guard.server.settings import Settings
from tests.office import SECRET


@pytest.fixture
def url(office):
    office.say("dm-maya", "maya", SECRET)
    with serve_in_thread(
        create_app(office.guard, Settings(api_key="bot-key", admin_key="admin-key"))
    ) as served:
        yield served
