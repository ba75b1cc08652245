"""A stand-in Hugging Face Hub on loopback, for the real client."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

TOKEN = "hf_made_up_for_the_mock"
COMMIT = "a" * 40


@dataclass
class Repo:
    settings: dict
    files: dict = field(default_factory=dict)

    @property
    def private(self):
        return self.settings.get("visibility") == "private"


class MockHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.large_files = {}, {}
        self.stages = ["BUILDING", "RUNNING"]
        self.demands_payment, self.breaks_downloads = False, False


class Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        for pattern, handler in ROUTES:
            if match := re.fullmatch(
                pattern, f"{self.command.replace('HEAD', 'GET')} {unquote(urlsplit(self.path).path)}"
            ):
                arguments = match.groupdict()
                if "repo" in arguments:
                    arguments["repo"] = self.server.repos.get(arguments["repo"])
                    if not arguments["repo"] or (arguments["repo"].private and not self.signed_in):
                        return self.send({"error": "Repository not found"}, 404, {"X-Error-Code": "RepoNotFound"})
                return handler(self, **arguments)
        self.send({"error": f"The mock has no {self.command} {self.path}"}, 400)

    do_GET = do_HEAD = do_POST = do_PUT = handle_any

    @property
    def signed_in(self):
        return self.headers.get("Authorization") == f"Bearer {TOKEN}"

    def send(self, content, status=200, headers=None, cut=None):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in (
            {"Content-Length": len(content), "Content-Type": "application/json"} | (headers or {})
        ).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content[:cut] * (self.command != "HEAD"))

    def log_message(self, *_):
        pass

    def whoami(self):
        self.send(*([{"name": "me"}] if self.signed_in else [{"error": "Invalid credentials"}, 401]))

    def create(self):
        settings = json.loads(self.body)
        if settings["organization"] != "me":
            return self.send({"error": "You don't have the rights"}, 403)
        if self.server.demands_payment:
            return self.send({"error": "Subscribe to host this Space"}, 402)
        self.server.repos[f"me/{settings['name']}"] = Repo(settings)
        self.send({"url": f"{self.server.url}/me/{settings['name']}"})

    def change(self, repo):
        repo.settings |= json.loads(self.body)
        self.runtime(repo)

    def info(self, repo):
        self.send({"id": f"me/{repo.settings['name']}", "sha": COMMIT, "private": repo.private})

    def tree(self, repo):
        self.send(
            [{"type": "file", "path": name, "size": len(data), "oid": COMMIT} for name, data in repo.files.items()]
        )

    def preupload(self, repo):
        files = json.loads(self.body)["files"]
        modes = {each["path"]: "lfs" if each["path"].endswith(".safetensors") else "regular" for each in files}
        self.send(
            {"files": [{"path": path, "uploadMode": mode, "shouldIgnore": False} for path, mode in modes.items()]}
        )

    def batch(self, repo):
        objects = json.loads(self.body)["objects"]
        self.send(
            {"objects": [each | {"actions": {"upload": {"href": f"{self.server.url}/large"}}} for each in objects]}
        )

    def large(self):
        self.server.large_files[hashlib.sha256(self.body).hexdigest()] = self.body
        self.send({})

    def commit(self, repo):
        for line in map(json.loads, self.body.splitlines()):
            match line:
                case {"key": "file", "value": file}:
                    repo.files[file["path"]] = base64.b64decode(file["content"])
                case {"key": "lfsFile", "value": file}:
                    repo.files[file["path"]] = self.server.large_files[file["oid"]]
                case {"key": "deletedFile", "value": file}:
                    del repo.files[file["path"]]
        self.send({"commitUrl": f"{self.server.url}/me/{repo.settings['name']}/commit/{COMMIT}", "commitOid": COMMIT})

    def download(self, repo, name):
        content, start = repo.files[name], int(self.headers.get("Range", "bytes=0-")[6:].partition("-")[0])
        headers = {"ETag": hashlib.sha256(content).hexdigest(), "X-Repo-Commit": COMMIT}
        broken = self.server.breaks_downloads and name == "model.safetensors"
        self.send(content[start:], 206 if start else 200, headers, cut=0 if broken else None)

    def runtime(self, repo):
        stages = self.server.stages
        self.send({"stage": stages.pop(0) if len(stages) > 1 else stages[0], "hardware": {}})

    def logs(self, repo, kind):
        self.send("".join(f'data: {{"data": "{kind} line {n}"}}\n\n' for n in range(100)).encode())


REPO = r"(?P<repo>\w+/[\w-]+)"
API = rf"/api/(?:models|spaces)/{REPO}"
ROUTES = [
    ("GET /api/whoami-v2", Handler.whoami),
    ("POST /api/repos/create", Handler.create),
    ("POST /api/validate-yaml", lambda handler: handler.send({})),
    (f"GET {API}(?:/revision/.+)?", Handler.info),
    (f"GET {API}/tree/.+", Handler.tree),
    (f"GET {API}/runtime", Handler.runtime),
    (rf"GET {API}/logs/(?P<kind>\w+)", Handler.logs),
    (f"(?:PUT|POST) {API}/(?:settings|hardware)", Handler.change),
    (f"POST {API}/preupload/main", Handler.preupload),
    (f"POST {API}/commit/main", Handler.commit),
    (f"POST (?:/spaces)?/{REPO}.git/info/lfs/objects/batch", Handler.batch),
    ("PUT /large", Handler.large),
    (rf"GET /{REPO}/resolve/\w+/(?P<name>.+)", Handler.download),
]
