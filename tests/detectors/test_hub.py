"""Checkpoints from a Hub repo, through the real client and a stand-in Hub on loopback."""

import hashlib
import json
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from postlens import Detector, PostlensError
from postlens.encoders import hub

COMMIT = "a" * 40


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        content = self.server.pages.get(urlsplit(self.path).path, b"")
        self.send_response(200 if content else 404)
        headers = {"ETag": hashlib.sha256(content).hexdigest(), "X-Repo-Commit": COMMIT, "Content-Length": len(content)}
        for name, value in (headers | ({} if content else {"X-Error-Code": "RepoNotFound"})).items():
            self.send_header(name, value)
        self.end_headers()
        return content

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(tiny_checkpoints, tmp_path, monkeypatch):
    files = {path.name: path.read_bytes() for path in tiny_checkpoints["bsean"].iterdir()} | {"code.py": b"raise"}
    tree = [{"type": "file", "path": name, "size": len(content), "oid": COMMIT} for name, content in files.items()]
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.pages = {
            "/api/models/me/mine/revision/v1": json.dumps({"id": "me/mine", "sha": COMMIT}).encode(),
            f"/api/models/me/mine/tree/{COMMIT}": json.dumps(tree).encode(),
            **{f"/me/mine/resolve/{COMMIT}/{name}": content for name, content in files.items()},
        }
        here = {"endpoint": f"http://127.0.0.1:{server.server_port}", "cache_dir": tmp_path, "token": False}
        monkeypatch.setattr(hub, "snapshot_download", partial(hub.snapshot_download, **here))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_a_repo_gives_the_folders_answer_and_none_of_its_code(tiny_checkpoints, post):
    fetched = Detector.from_pretrained("me/mine@v1")
    assert fetched.predict(post).p_fake == Detector.from_pretrained(tiny_checkpoints["bsean"]).predict(post).p_fake
    assert not (fetched.checkpoint.folder / "code.py").exists()


def test_a_missing_repo_gets_a_sentence():
    with pytest.raises(PostlensError, match="'me/other' is neither a folder nor a Hugging Face repo"):
        Detector.from_pretrained("me/other")
