import pytest
from PIL import Image, ImageDraw

from benchmarks.edits import screen
from postlens.checks.fact_checks.archive import FEED_SOURCE, Archive, FactCheck
from tests.fact_checks import BRIDGE, ROCKET, SHARK, SHARK_POST
from tests.made_up import encoded, picture
from tests.screens import x_screen


def matches_in(finding):
    return tuple(FactCheck(**each) for each in finding.to_dict().get("matches", ()))


def test_a_match_is_a_note_with_the_fact_checkers_own_words(finding, claims):
    result = finding("fact_check", None, SHARK_POST, archives=[claims])
    assert (result.status, result.leads) == ("note", True)
    assert result.text == f"A fact-checker has examined a similar claim: “{SHARK.claim}”"
    assert result.to_dict()["matches"] == [SHARK._asdict()]


def test_a_rating_of_true_stays_beside_its_claim_and_out_of_the_sentence(finding, claims):
    result = finding("fact_check", None, "Lisbon's mayor bans red bicycles on Vasco da Gama bridge", archives=[claims])
    assert (result.text, matches_in(result)) == (
        f"A fact-checker has examined a similar claim: “{BRIDGE.claim}”",
        (BRIDGE,),
    )


@pytest.mark.parametrize(
    ("text", "image", "status", "words"),
    [
        ("My cat sleeps all day", None, "clear", "among the 4 fact checks that we have, which proves nothing"),
        ("😀 https://a.b/c", None, "unchecked", "no words to look up"),
        ("", encoded(Image.linear_gradient("L")), "unchecked", "no words to look up"),
    ],
    ids=["no match", "no words", "no words in the image"],
)
def test_without_a_match_it_claims_nothing(finding, claims, text, image, status, words):
    result = finding("fact_check", image, text, archives=[claims])
    assert (result.status, words in result.text, matches_in(result)) == (status, True, ())


def test_without_an_archive_it_says_how_to_get_one_and_makes_none(finding, tmp_path):
    result = finding("fact_check", None, SHARK_POST, archives=[Archive(tmp_path / "none")])
    assert (result.status, "postlens factchecks fetch" in result.text) == ("unchecked", True)
    assert not list(tmp_path.iterdir())


def test_a_damaged_archive_is_named_and_costs_no_other(finding, claims, tmp_path):
    (tmp_path / "factchecks.sqlite").write_bytes(b"junk" * 999)
    result = finding("fact_check", None, SHARK_POST, archives=[Archive(tmp_path), claims])
    assert (matches_in(result), "delete it" in result.lines[-1]) == ((SHARK,), True)


@pytest.mark.parametrize("typed", ["", "Is this real?"])
def test_a_screenshots_text_is_looked_up(finding, claims, typed):
    result = finding("fact_check", encoded(x_screen(picture(1), dark=False)[0]), typed, archives=[claims])
    assert matches_in(result) == (ROCKET,)
    assert result.lines[0].startswith("We read this in the image: “A rocket stands")


def test_so_is_that_of_a_post_with_no_photo_in_a_long_screenshot(finding, claims):
    image = screen(9000)(Image.new("RGB", (1000, 200), "white"))
    words = "A shark is swimming on the flooded\nmotorway in Rotterdam after Storm Ilse"
    ImageDraw.Draw(image).text((40, 420), words, "black", font_size=48)
    assert matches_in(finding("fact_check", encoded(image), archives=[claims])) == (SHARK,)


@pytest.mark.parametrize(
    "text",
    [
        "The mayor of Porto has banned red bicycles from the Dom Luís bridge",
        "The mayor of Lisbon rode a red bicycle across the Vasco da Gama bridge this morning",
        "No, the mayor of Lisbon has not banned red bicycles from the Vasco da Gama bridge",
    ],
)
def test_a_post_on_the_claims_topic_gets_it_as_related_and_never_as_its_headline(finding, claims, text):
    result = finding("fact_check", None, text, archives=[claims])
    assert (matches_in(result), result.leads, "may be related" in result.text) == ((BRIDGE,), False, True)


@pytest.mark.slow
def test_from_the_feed_only_an_established_publisher_leads_and_from_ones_own_files_any(finding, tmp_path, monkeypatch):
    monkeypatch.setattr("postlens.checks.fact_checks.archive.MIN_ESTABLISHED_CHECKS", 2)
    archive, impostor = Archive.create(tmp_path), SHARK._replace(url="https://checks.example@casino.example/1")

    def answer(*feed):
        archive.add(feed, source=FEED_SOURCE)
        return finding("fact_check", None, SHARK_POST, archives=[archive])

    unknown = answer(impostor, BRIDGE)
    assert (unknown.leads, unknown.citations[0].host) == (False, "casino.example")
    assert "may not be a fact-checker" in unknown.text
    assert "Data Commons" in unknown.lines[-1]
    established = answer(impostor, SHARK, BRIDGE)
    assert (established.leads, matches_in(established)) == (True, (SHARK, impostor))
    archive.add([impostor], source="mine")
    assert answer(impostor).leads
