"""A TCP relay on loopback that can be cut, as a network or a database can."""

import select
import socket
import socketserver
import threading
from contextlib import suppress


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, host, port):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.target, self.port = (host, port), self.server_address[1]
        self.is_cut = False
        # The client's bytes that reach the server, and whose answer is then lost.
        self.cut_after = None
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        relay, client = self.server, self.request
        with suppress(OSError), socket.create_connection(relay.target) as server:
            while True:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(65536)) or relay.is_cut:
                    return
                (server if source is client else client).sendall(data)
                if source is client and relay.cut_after and relay.cut_after in data:
                    server.recv(65536)
                    relay.is_cut = True
                    return
