"""Made-up fact checks, an archive of them, and a feed on loopback."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from postlens.checks.fact_checks.archive import Archive, FactCheck

SHARK = FactCheck(
    "A photo shows a shark swimming on a flooded motorway in Rotterdam after Storm Ilse.",
    "False",
    "https://checks.example/shark",
    "Example Checks",
    "2025-03-04",
)
BRIDGE = FactCheck(
    "The mayor of Lisbon has banned red bicycles from the Vasco da Gama bridge.",
    "True",
    "https://checks.example/bridge",
    "Example Checks",
    "2024-11-20",
)
ROCKET = FactCheck("A rocket stood on its launch pad at dusk two hours before its flight to the space station.", "Old")
GARLIC = FactCheck("Beber água com alho cura a gripe em um dia.", "Falso", "http://fatos.example/alho", "Fatos")
CHECKS = [SHARK, BRIDGE, ROCKET, GARLIC]
SHARK_POST = "OMG a shark is swimming down the motorway in #Rotterdam!! #StormIlse https://t.co/abc"


def claim_review(check):
    return {
        "@type": "ClaimReview",
        "claimReviewed": check.claim,
        "author": {"@type": "Organization", "name": check.publisher},
        "datePublished": check.date and f"{check.date}T08:00:00+01:00",
        "itemReviewed": {"@type": "Claim", "author": {"name": "Someone"}, "datePublished": "1999-01-01"},
        "reviewRating": {"@type": "Rating", "ratingValue": 1, "alternateName": check.verdict},
        "url": check.url,
    }


def feed_of(checks):
    others = [{"item": None}, {"item": [{"@type": "MediaReview", "url": "https://checks.example/video"}]}]
    elements = [*others, *({"@type": "DataFeedItem", "item": [claim_review(check)]} for check in checks)]
    return json.dumps({"@type": "DataFeed", "dataFeedElement": elements}, ensure_ascii=False).encode()


class Feed(BaseHTTPRequestHandler):
    def do_GET(self):
        content = self.server.content
        tag = hashlib.sha256(content).hexdigest()
        status = self.server.status or (304 if self.headers.get("If-None-Match") == tag else 200)
        self.server.answers.append(status)
        self.send_response(status)
        self.send_header("ETag", tag)
        self.send_header("Content-Length", str(len(content) if status == 200 else 0))
        self.end_headers()
        self.wfile.write(content[: self.server.cut_at] if status == 200 else b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def feed(monkeypatch):
    """Takes the public feed's place."""
    with HTTPServer(("127.0.0.1", 0), Feed) as server:
        vars(server).update(content=feed_of(CHECKS), status=None, cut_at=None, answers=[])
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("POSTLENS_FEED", f"http://127.0.0.1:{server.server_port}/data.json")
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def claims(tmp_path_factory):
    archive = Archive.create(tmp_path_factory.mktemp("claims"))
    archive.add(CHECKS)
    return archive
