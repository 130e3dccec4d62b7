"""Runs an ASGI app on uvicorn."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from guard.core.errors import Unavailable

__all__ = ["listen", "serve", "serve_in_thread", "url_of"]


def listen(host: str, port: int) -> socket.socket:
    # asyncio turns Nagle's delay off only on sockets that name TCP as their protocol.
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise Unavailable(f"cannot listen on {host} port {port}: {error.strerror}") from None
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve(app: ASGIApp, listener: socket.socket, *, sockets: bool = False) -> None:
    """Serves until SIGINT or SIGTERM, then lets replies under way finish."""
    _server(app, grace_seconds=30, sockets=sockets).run([listener])


@contextmanager
def serve_in_thread(
    app: ASGIApp, *, sockets: bool = False, listener: socket.socket | None = None
) -> Iterator[str]:
    """Serves, by default on a free loopback port, for the length of the block, and gives the URL."""
    with listener or listen("127.0.0.1", 0) as listener:
        server = _server(app, grace_seconds=5, sockets=sockets)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            while not server.started:
                if not thread.is_alive():
                    raise Unavailable("the server did not start")
                time.sleep(0.005)
            yield url_of(listener)
        finally:
            server.should_exit = True
            thread.join()


def _server(app: ASGIApp, grace_seconds: int, sockets: bool) -> uvicorn.Server:
    # No access log: a path or a query can hold anything.
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        ws="websockets-sansio" if sockets else "none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=grace_seconds,
    )
    return uvicorn.Server(config)
