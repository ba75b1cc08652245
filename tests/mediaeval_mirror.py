"""MediaEval's repository on loopback, made from a copy of the set."""

import io
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import unquote

from postlens.data.fetch import ARCHIVE, TEST_IMAGES


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        name, folder = unquote(self.path).partition("/mediaeval2016/")[2], self.server.folder
        self.server.asked.append(name)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(packed(folder / TEST_IMAGES) if name == ARCHIVE else (folder / name).read_bytes())

    def log_message(self, *_):
        pass


def packed(folder):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for path in folder.iterdir():
            archive.write(path, path.name)
    return content.getvalue()


@contextmanager
def mirror_of(folder):
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        vars(server).update(folder=folder, asked=[], url=f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
