"""The `elsewhere` fixture: a server on loopback that counts who asks."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest


@pytest.fixture
def elsewhere():
    class Counting(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.asked += 1
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Counting) as server:
        server.asked, server.url = 0, f"http://127.0.0.1:{server.server_port}/a.png"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()
