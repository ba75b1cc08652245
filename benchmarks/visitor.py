"""The requests that a browser makes, without a browser's cost: the visitors run on the same cores as the app."""

import json
import secrets
from typing import Any

import httpx

from postlens.errors import PostlensError

from .measuring import Upload


class Visitor:
    def __init__(self, address: str) -> None:
        self.http, self.session = httpx.Client(base_url=address, timeout=300), {"session_hash": secrets.token_hex(8)}
        self.handlers = {each["api_name"]: each["id"] for each in self.http.get("/config").json()["dependencies"]}
        self.click_quiz()  # Opening the page starts a session too.

    def click_quiz(self) -> None:
        event = {"fn_index": self.handlers["quiz"], "data": [None], "event_data": {"choice": "fake! example-1"}}
        self.http.post("/gradio_api/run/quiz", json=event | self.session).raise_for_status()

    def ask(self, upload: Upload, endpoint: str = "predict") -> dict[str, Any]:
        [path] = self.http.post("/gradio_api/upload", files={"files": ("photo.jpg", upload.image)}).json()
        data = [upload.text, {"path": path, "meta": {"_type": "gradio.FileData"}}]
        event = {"fn_index": self.handlers[endpoint], "data": data}
        self.http.post("/gradio_api/queue/join", json=event | self.session).raise_for_status()
        lines = self.http.get("/gradio_api/queue/data", params=self.session).text.splitlines()
        done = json.loads(next(line for line in lines if '"process_completed"' in line).removeprefix("data:"))
        if not done["success"]:
            raise PostlensError(f"The app failed a request: {done['output'].get('error')}")
        return done["output"]["data"][0]
