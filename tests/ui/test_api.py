import json
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import gradio as gr
import httpx
import pytest
from gradio_client import Client, handle_file
from PIL import Image

from postlens import Detector, Post
from postlens.encoders.captioner import Captioner
from postlens.ui import start, uploads, zero_gpu
from postlens.workflows.library import Library
from tests.made_up import encoded, picture


@pytest.fixture(scope="module")
def tiny(tiny_checkpoints):
    return Detector.from_pretrained(tiny_checkpoints["bsean-plus"])


@pytest.fixture(scope="module")
def url(tiny):
    app = start(Library([tiny.checkpoint]))
    yield app.local_url
    app.close()


@pytest.fixture(scope="module")
def client(url):
    return Client(url, verbose=False, analytics_enabled=False)


def test_thirty_at_once_each_get_their_own_answer(client, tiny, dataset, table):
    posts = [example.post for example in dataset.examples[:30]]

    def ask(place):
        image = handle_file(table.parent / posts[place].photo.filename)
        return client.predict(text=posts[place].text, image=image, api_name="/predict" if place % 3 else "/explain")

    with ThreadPoolExecutor(30) as pool:
        answers = list(pool.map(ask, range(30)))
    assert [each["p_fake"] for each in answers] == pytest.approx(
        [tiny.predict(post).p_fake for post in posts], abs=1e-5
    )
    assert [" ".join(word["text"] for word in each["words"]) for each in answers[::3]] == [
        post.text for post in posts[::3]
    ]
    assert answers[1].keys() == tiny.predict(posts[1]).to_dict().keys()
    assert client.view_api(return_format="dict")["named_endpoints"].keys() == {"/predict", "/explain"}


@pytest.mark.parametrize(
    ("text", "name", "make", "cause"),
    [
        ("a", "bomb.png", lambda: encoded(Image.new("1", (12_000, 12_000))), "120 megapixels"),
        ("a", "large.jpg", lambda: bytes(31 * 2**20), "30 MB"),
        ("a", "cut.jpg", lambda: encoded(picture(0), "JPEG")[:900], "damaged"),
        ("a", "drawing.svg", lambda: b"<svg xmlns='http://www.w3.org/2000/svg'/>", "not a JPEG"),
        ("a", "paper.jpg", lambda: b"%PDF-1.7", "not a JPEG"),
        (20_001, "fine.png", lambda: encoded(picture(0)), "20,000"),
        (9_000_000, "fine.png", lambda: encoded(picture(0)), "20,000"),
    ],
)
def test_bad_input_is_refused_with_its_cause_and_the_app_goes_on(client, tmp_path, text, name, make, cause):
    (tmp_path / name).write_bytes(make())
    with pytest.raises(Exception, match=cause):
        client.predict("a" * text if isinstance(text, int) else text, handle_file(tmp_path / name), api_name="/predict")
    assert client.predict("no image", None, api_name="/predict")["verdict"] == "unsure"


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


def test_a_visitor_cannot_name_an_address_or_a_file_of_the_server(url, client, elsewhere, tmp_path):
    picture(0).save(own := tmp_path / "own.png")
    (link := uploads.upload_folder() / "link.png").symlink_to(own)
    climbing = f"{uploads.upload_folder()}{'/..' * 9}{own}"
    for path in elsewhere.url, str(own), str(link), climbing, None:
        file = {"path": path, "url": elsewhere.url, "meta": {"_type": "gradio.FileData"}}
        for data in ["a", file], [file, None]:
            response = httpx.post(f"{url}gradio_api/call/predict", content=json.dumps({"data": data}))
            assert (response.status_code, "Upload the file itself" in response.text) == (422, True)
    for route in f"file={elsewhere.url}", f"proxy={elsewhere.url}", f"deep_link?session_hash={client.session_hash}":
        assert "does not offer" in httpx.get(f"{url}gradio_api/{route}").text
    for path in own, link, uploads.upload_folder():
        assert httpx.get(f"{url}gradio_api/file={path}").status_code == 403
    assert elsewhere.asked == 0


def test_the_app_listens_on_loopback_and_sends_no_analytics(url):
    assert url.startswith("http://127.0.0.1:")
    assert httpx.get(f"{url}config").json()["analytics_enabled"] is False


def test_uploads_go_when_they_are_old_or_too_many(tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_BYTES", 25)
    for minutes in 55, 30, 20, 10:
        (tmp_path / str(minutes)).write_bytes(bytes(0 if minutes == 55 else 10))
        os.utime(tmp_path / str(minutes), (0, time.time() - 60 * minutes))
    (tmp_path / "empty").mkdir()
    os.utime(tmp_path / "empty", (0, 0))
    uploads.sweep(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["10", "20"]


@pytest.mark.parametrize(("quota", "caption"), [(1, "from the gpu"), (0, "from the cpu")])
def test_on_zero_gpu_only_a_caption_asks_and_a_spent_quota_falls_back(tiny_checkpoints, monkeypatch, quota, caption):
    def borrow(backbone, photos):
        if not quota:
            raise gr.Error("ZeroGPU quota exceeded")
        return ["from the gpu"]

    monkeypatch.setenv("SPACES_ZERO_GPU", "true")
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr(zero_gpu, "on_borrowed_gpu", borrow)
    monkeypatch.setattr(Captioner, "generate", lambda *_: ["from the cpu"])
    detector, post = Detector.from_pretrained(tiny_checkpoints["mfffnd"]), Post("hoax", encoded(picture(500 + quota)))
    zero_gpu.lend_for_caption(detector, post)
    assert detector.predict(post).signals["caption"] == caption
    assert next(detector.model.parameters()).device.type == "cpu"
