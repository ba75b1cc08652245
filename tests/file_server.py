"""A server of files on loopback that can resume a download, break it off, or ask for a wait."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import unquote


class Upstream(BaseHTTPRequestHandler):
    def do_GET(self):
        content, start = self.server.files.get(unquote(self.path)), int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.starts.append(start)
        if len(self.server.starts) <= self.server.refusals:
            self.send_response(429)
            self.send_header("Retry-After", "0")
            return self.end_headers()
        if content is None:
            return self.send_error(404)
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        self.wfile.write(content[start : self.server.breaks_at])

    def log_message(self, *_):
        pass


@contextmanager
def serving(files):
    """`starts` records the offset that each request asked for."""
    with HTTPServer(("127.0.0.1", 0), Upstream) as server:
        server.url, server.files = f"http://127.0.0.1:{server.server_port}", files
        server.starts, server.breaks_at, server.refusals = [], None, 0
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
