from contextlib import ExitStack, contextmanager

import httpx
import pytest

from guard import Guard
from guard.server.app import create_app
from guard.server.running import serve_in_thread
from guard.server.settings import Settings
from tests.server.clients import CLIENTS
from tests.server.office import Office
from tests.server.provider import Provider


@contextmanager
def serving(guard, provider, **settings):
    app = create_app(guard, Settings(**{"upstream": f"{provider.url}/v1"} | settings))
    with serve_in_thread(app) as url, httpx.Client(base_url=url, timeout=120, trust_env=False) as http:
        yield http


@pytest.fixture(scope="session")
def running_provider():
    provider = Provider()
    with serve_in_thread(provider) as provider.url:
        yield provider


@pytest.fixture
def provider(running_provider):
    running_provider.reset()
    return running_provider


@pytest.fixture(scope="session")
def served_guard(reader):
    with Guard.open(reader=reader) as guard:
        yield guard


@pytest.fixture(scope="session")
def http(served_guard, running_provider):
    with serving(served_guard, running_provider) as client:
        yield client


@pytest.fixture
def office(http, provider):
    return Office(http)


@pytest.fixture
def proxy_with(served_guard, provider):
    """Starts another proxy with its own settings, and gives an HTTP client for it."""
    with ExitStack() as stack:
        yield lambda guard=served_guard, **settings: stack.enter_context(serving(guard, provider, **settings))


@pytest.fixture(scope="session")
def clients(http):
    made = {kind.__name__: kind(str(http.base_url).rstrip("/")) for kind in CLIENTS}
    yield made
    for client in made.values():
        client.sdk.close()


@pytest.fixture(params=[kind.__name__ for kind in CLIENTS])
def every_api(request, clients):
    return clients[request.param]


@pytest.fixture(params=["Chat", "Responses", "Messages"])
def api(request, clients):
    """One client for each wire format."""
    return clients[request.param]


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def stream(request):
    return request.param
