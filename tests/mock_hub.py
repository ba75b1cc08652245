"""A stand-in Hugging Face Hub on loopback, for the real client."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import yaml

TOKEN = "hf_made_up_for_the_mock"
COMMIT, EARLIER_COMMIT = "a" * 40, "b" * 40
ZERO_GPU_TORCHES = ("2.13.0", "2.12.1", "2.11.0", "2.10.0", "2.9.1", "2.8.0")
VERDICT = 'event: heartbeat\ndata: null\n\nevent: complete\ndata: [{"verdict": "real", "p_fake": 0.25}]\n\n'


@dataclass
class Repo:
    settings: dict
    files: dict = field(default_factory=dict)

    @property
    def private(self):
        return self.settings.get("visibility") == "private"

    @property
    def config_error(self):
        """Stricter than the Hub may be: its rule for a range of versions is not published."""
        lines = re.findall(r"(?m)^torch\b.*", self.files.get("requirements.txt", b"").decode())
        if set(lines) - {"torch", *(f"torch=={version}" for version in ZERO_GPU_TORCHES)}:
            return "torch version in requirements.txt is not compatible with ZeroGPU."


class MockHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.large_files = {}, {}
        self.stages = ["BUILDING", "RUNNING"]  # one at each look; "stale RUNNING" is of the commit before
        self.answers = [VERDICT]  # of a Space's app, likewise: a stream of events, or the proxy's status
        self.xet_status = None  # None offers no Xet, and 200 one that works
        self.demands_payment, self.breaks_downloads = False, False
        self.requests = []


def next_of(script):
    """Its last item repeats."""
    return script.pop(0) if len(script) > 1 else script[0]


class Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.path, self.signed_in))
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
        name = f"me/{repo.settings['name']}"
        self.send({"id": name, "sha": COMMIT, "private": repo.private, "host": f"{self.server.url}/apps/{name}"})

    def validate(self):
        settings = yaml.safe_load(json.loads(self.body)["content"].split("---\n")[1])
        limits = {
            "license": settings.get("license", "mit").islower(),
            "short_description": len(settings.get("short_description", "")) <= 60,
        }
        errors = [{"message": f'"{key}" is not allowed that value'} for key, is_kept in limits.items() if not is_kept]
        self.send({"errors": errors}, 400 if errors else 200)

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
        if self.server.xet_status and name == "model.safetensors":
            self.server.large_files[headers["ETag"]] = content
            headers |= {"X-Xet-Hash": headers["ETag"], "X-Xet-Refresh-Route": f"{self.server.url}/xet/token"}
        broken = self.server.breaks_downloads and name == "model.safetensors"
        self.send(content[start:], 206 if start else 200, headers, cut=0 if broken else None)

    def xet_token(self):
        access = {"Cas-Url": f"{self.server.url}/xet", "Access-Token": "made-up", "Token-Expiration": 2**32}
        self.send({}, headers={f"X-Xet-{name}": value for name, value in access.items()})

    def xet_recipe(self, digest):
        """Every file is one chunk."""
        size, chunks = len(self.server.large_files[digest]), {"start": 0, "end": 1}
        if self.server.xet_status != 200 or self.headers.get("Range", "bytes=0-")[6] != "0":
            return self.send({}, 416 if self.server.xet_status == 200 else self.server.xet_status)
        source = {"url": f"{self.server.url}/xet/chunks/{digest}"}
        source["ranges"] = [{"chunks": chunks, "bytes": {"start": 0, "end": size + 7}}]
        terms = [{"hash": digest, "unpacked_length": size, "range": chunks}]
        self.send({"offset_into_first_range": 0, "terms": terms, "xorbs": {digest: [source]}})

    def xet_chunk(self, digest):
        content = self.server.large_files[digest]
        self.send((b"\0" + len(content).to_bytes(3, "little")) * 2 + content, 206)  # uncompressed

    def runtime(self, repo):
        stale, _, stage = next_of(self.server.stages).rpartition(" ")
        runtime = {"stage": stage, "sha": EARLIER_COMMIT if stale else COMMIT}
        self.send({"stage": "CONFIG_ERROR", "errorMessage": repo.config_error} if repo.config_error else runtime)

    def answer(self, repo):
        answer = next_of(self.server.answers)
        self.send(*([{}, answer] if isinstance(answer, int) else [answer.encode()]))

    def logs(self, repo, kind):
        self.send("".join(f'data: {{"data": "{kind} line {n}"}}\n\n' for n in range(100)).encode())


REPO = r"(?P<repo>[\w-]+/[\w-]+)"
API = rf"/api/(?:models|spaces)/{REPO}"
APP = f"/apps/{REPO}/gradio_api"
ROUTES = [
    ("GET /api/whoami-v2", Handler.whoami),
    ("POST /api/repos/create", Handler.create),
    ("POST /api/validate-yaml", Handler.validate),
    (f"GET {API}(?:/revision/.+)?", Handler.info),
    (f"GET {API}/tree/.+", Handler.tree),
    (f"GET {API}/runtime", Handler.runtime),
    (rf"GET {API}/logs/(?P<kind>\w+)", Handler.logs),
    (f"(?:PUT|POST) {API}/(?:settings|hardware)", Handler.change),
    (f"POST {API}/preupload/main", Handler.preupload),
    (f"POST {API}/commit/main", Handler.commit),
    (f"POST (?:/spaces)?/{REPO}.git/info/lfs/objects/batch", Handler.batch),
    ("PUT /large", Handler.large),
    ("GET /xet/token", Handler.xet_token),
    (r"GET /xet/v\d/reconstructions/(?P<digest>\w+)", Handler.xet_recipe),
    (r"GET /xet/chunks/(?P<digest>\w+)", Handler.xet_chunk),
    (f"POST {APP}/upload", lambda handler, repo: handler.send(["uploads/photo.jpg"])),
    (f"POST {APP}/call/predict", lambda handler, repo: handler.send({"event_id": "1"})),
    (f"GET {APP}/call/predict/1", Handler.answer),
    (rf"GET /{REPO}/resolve/\w+/(?P<name>.+)", Handler.download),
]
