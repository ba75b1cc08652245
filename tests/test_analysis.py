import json
import runpy
from dataclasses import replace
from urllib.parse import unquote

import pytest
import regex
from PIL import Image

from postlens import Detector, Lookups, Post, analyse, analyse_many
from postlens.app.analyse.examples import showcase
from postlens.checks import Picture
from postlens.checks.caption import CaptionCheck
from postlens.checks.registry import all_checks
from postlens.detectors.abstention import MISMATCH
from postlens.photos.index import PhotoIndex
from postlens.render import views
from postlens.render.terminal import whole_answer
from tests.made_up import dated, encoded, picture, with_xmp
from tests.own_model import install, write_files

CHECKS = {"fit", "date", "generated", "credentials", "seen_before", "fact_check", "file_caption"}


@pytest.fixture(scope="module")
def tiny(tiny_checkpoints):
    return Detector.from_pretrained(tiny_checkpoints["bsean"])


def test_the_verdict_is_the_detectors_own_and_every_check_reports_once(detector, post):
    answer = analyse(post, detector).to_dict()
    assert answer.items() >= detector.predict(post).to_dict().items()
    assert sorted(finding["check"] for finding in answer["findings"]) == sorted(CHECKS)


@pytest.mark.parametrize("lacking", [{}, {"text": " "}, {"image": None}, {"text": "", "image": None}])
def test_with_no_warning_the_summary_says_that_the_claim_is_unchecked(tiny, post, lacking):
    analysis = analyse(replace(post, **lacking), tiny)
    assert analysis.summary.startswith("The claim is unchecked")
    assert {each.status for each in analysis.findings} <= {"clear", "unchecked"}


def test_the_strongest_warning_leads_and_a_photo_alone_gets_it(tiny):
    labelled = "<x:DigitalSourceType>trainedAlgorithmicMedia</x:DigitalSourceType><x:Credit>Me</x:Credit>"
    image = with_xmp(picture(0), f"{labelled}<x:DateCreated>2017-08-31</x:DateCreated>")
    whole, alone = analyse_many([Post("Taken on 3 May 2024", image), Post(image=image)], tiny)
    assert [(each.check, each.status) for each in whole.findings[:3]] == [
        ("generated", "warning"),
        ("date", "warning"),
        ("file_caption", "note"),
    ]
    assert whole.summary == alone.summary == "The file says that an AI generator made this picture."


def test_a_check_that_crashes_costs_its_finding_alone_and_logs_none_of_the_post(tiny, post, monkeypatch, caplog):
    monkeypatch.setattr(CaptionCheck, "run", lambda _, context: int(context.post.text))
    monkeypatch.setattr("logging.Logger.callHandlers", lambda _, record: caplog.handler.handle(record))
    findings = {each.check: each for each in analyse(post, tiny).findings}
    assert (findings["file_caption"].text, findings["fit"].status) == ("This check failed on this post.", "clear")
    assert "ValueError" in caplog.text
    assert "hoax" not in caplog.text


def test_the_next_steps_follow_the_findings_and_search_for_the_posts_own_words(tiny):
    post = Post('RT @a: "Storm" & #flood today 😀 https://a.b/c', dated(picture(0), "2017:08:31 11:20:45"))
    first, search, reverse = analyse(post, tiny).next_steps
    assert "the photo's own date" in first.text
    assert unquote(search.links[0].url).endswith("/search/Storm & flood today")
    assert "?q=Storm%20%26%20flood%20today&" in search.links[1].url
    assert "TinEye" in str(reverse.links)
    assert analyse(Post(post.text), tiny).next_steps == [search]


def test_coordinates_reach_no_answer_link_or_report(tiny):
    exif = Image.Exif()
    exif.get_ifd(0x8825).update({1: "N", 2: (43.0, 28.0, 2.814), 3: "E", 4: (11.0, 53.0, 6.456)})
    analysis = analyse(Post(image=encoded(picture(0), "JPEG", exif=exif)), tiny)
    report = regex.sub(r'data:[^"]*|(?s:<style>.*</style>)', "", views.report(tiny.checkpoint, analysis, None))
    said = json.dumps(analysis.to_dict()) + report
    assert "GPS coordinates" in said
    assert not regex.search(r"43\.4|11\.88|2\.81|6\.45", said)


def test_the_first_screens_examples_show_the_range(real_fit):
    analyses = analyse_many([example.post for example in showcase()])
    warnings = [[each.check for each in analysis.findings if each.status == "warning"] for analysis in analyses]
    assert warnings == [[], ["fit"], ["date"], ["generated"], []]
    doctored, mismatched, *_, unchecked = (analysis.prediction for analysis in analyses)
    assert (doctored.signs, mismatched.signs, unchecked.signs) == (["A region stands out."], [MISMATCH], [])
    assert (mismatched.verdict, unchecked.verdict) == ("fake", "real")
    assert mismatched.signals["gate_text"] < unchecked.signals["gate_text"] - 0.5
    assert not any("fake" in each.text.lower() for analysis in analyses for each in analysis.findings)


def test_the_docs_own_check_joins_the_answer(postlens, tiny, tmp_path, monkeypatch, request):
    write_files(tmp_path)
    install(tmp_path / "chain", monkeypatch)
    all_checks.cache_clear()
    request.addfinalizer(all_checks.cache_clear)
    text = "Forward this to 10 people!"
    printed = json.loads(postlens("predict", "--checkpoint", tiny.checkpoint.folder, "--text", text, "--json").out)
    assert (printed["findings"][0]["check"], printed["findings"][0]["status"]) == ("chain_letter", "warning")
    assert printed["summary"] == "The text asks you to pass it on: “Forward this to”."
    assert "Warning: Chain letter" in views.findings(analyse(Post(text), tiny))


def test_a_check_from_outside_shows_a_picture_and_a_citation(tiny, post, tmp_path, monkeypatch):
    write_files(tmp_path)
    check = runpy.run_path(str(tmp_path / "edges" / "edges.py"))["Edges"]()
    monkeypatch.setattr("postlens.checks.registry.all_checks", lambda: (check,))
    analysis = analyse(post, tiny)
    page = views.findings(analysis)
    assert '<img src="data:image/webp;base64,' in page
    assert 'href="https://en.wikipedia.org/wiki/Edge_detection"' in page
    [printed] = json.loads(json.dumps(analysis.to_dict()))["findings"]
    assert (printed["pictures"], printed["citations"][0]["publisher"]) == (
        ["Bright lines are sharp edges."],
        "Wikipedia",
    )
    assert "story" not in printed  # That key says what a known photo really shows.
    assert "Bright lines are sharp edges." in whole_answer(analysis)
    assert "data-picture" in views.report(tiny.checkpoint, analysis, None)
    of_the_photo = replace(analysis, findings=[check.note("Look.", Picture(post.photo, "The photo itself."))])
    assert 'alt="The photo itself."' in views.findings(of_the_photo)


def test_a_verdict_alone_looks_nothing_up_and_one_set_of_lookups_serves_every_detector(
    tiny_checkpoints, post, monkeypatch
):
    searched, lookups = [], Lookups.open()
    monkeypatch.setattr(PhotoIndex, "matches", lambda index, photo: searched.append(index) or [])
    for number, folder in enumerate(tiny_checkpoints.values()):
        detector, unseen = Detector.from_pretrained(folder), replace(post, image=encoded(picture(7000 + number)))
        detector.predict(unseen)
        assert searched == []
        analyse(unseen, detector, lookups)
        assert set(searched) == set(lookups.indexes)
        searched.clear()
