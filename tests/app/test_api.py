import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from gradio_client import Client, handle_file
from PIL import Image

from postlens import Detector, analyse
from postlens.app.server import requests
from tests.made_up import dated, encoded, picture


@pytest.fixture(scope="module")
def tiny(library):
    return Detector(library.checkpoints[library.default])


@pytest.fixture(scope="module")
def client(address):
    return Client(address, verbose=False, analytics_enabled=False)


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
    assert answers[1].keys() == analyse(posts[1], tiny).to_dict().keys()
    assert answers[0]["summary"] == answers[1]["summary"]
    assert client.view_api(return_format="dict")["named_endpoints"].keys() == {"/predict", "/predict_dated", "/explain"}


def test_a_posts_date_turns_a_condition_into_a_warning(client, tmp_path):
    (tmp_path / "old.jpg").write_bytes(dated(picture(0), "2017:08:31 11:20:45"))
    post = {"text": "Photo taken today", "image": handle_file(tmp_path / "old.jpg")}
    assert client.predict(**post, api_name="/predict")["findings"][0]["status"] == "note"
    assert client.predict(**post, date="2020-05-01", api_name="/predict_dated")["findings"][0]["status"] == "warning"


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


def test_a_visitor_cannot_name_an_address_or_a_file_of_the_server(address, client, elsewhere, tmp_path):
    picture(0).save(own := tmp_path / "own.png")
    (link := requests.upload_folder() / "link.png").symlink_to(own)
    climbing = f"{requests.upload_folder()}{'/..' * 9}{own}"
    for path in elsewhere.url, str(own), str(link), climbing, None:
        file = {"path": path, "url": elsewhere.url, "meta": {"_type": "gradio.FileData"}}
        for data in ["a", file], [file, None]:
            response = httpx.post(f"{address}gradio_api/call/predict", content=json.dumps({"data": data}))
            assert (response.status_code, "Upload the file itself" in response.text) == (422, True)
    for route in f"file={elsewhere.url}", f"proxy={elsewhere.url}", f"deep_link?session_hash={client.session_hash}":
        assert "does not offer" in httpx.get(f"{address}gradio_api/{route}").text
    for path in own, link, requests.upload_folder():
        assert httpx.get(f"{address}gradio_api/file={path}").status_code == 403
    assert elsewhere.asked == 0


def test_the_app_listens_on_loopback_and_sends_no_analytics(address):
    assert address.startswith("http://127.0.0.1:")
    assert httpx.get(f"{address}config").json()["analytics_enabled"] is False
