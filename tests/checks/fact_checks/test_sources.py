import csv
import datetime
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from postlens import PostlensError
from postlens.checks.fact_checks.archive import FactCheck
from postlens.checks.fact_checks.sources import read_fact_checks
from tests.fact_checks import CHECKS, SHARK, claim_review, feed_of

REVIEWS = [claim_review(check) for check in CHECKS]
FORMS = {
    "feed.json": feed_of(CHECKS),
    "with a byte-order mark.JSON": b"\xef\xbb\xbf" + feed_of(CHECKS),
    "list.json": json.dumps(REVIEWS).encode(),
    "graph.jsonld": json.dumps({"@graph": [{"@type": "WebPage"}, *REVIEWS]}).encode(),
    "reviews.jsonl": "\n\n".join(map(json.dumps, REVIEWS)).encode(),
    "rows.jsonl": "\n".join(json.dumps({k.title(): v for k, v in c._asdict().items()}) for c in CHECKS).encode(),
    "saved.csv": "\r\n".join(
        ["\ufeffOur checks", "", "Claim; Rating;URL;Publisher;Date;Title", *map(";".join, CHECKS), ";;;;;"]
    ).encode(),
    "tabs.tsv": "\n".join(map("\t".join, [FactCheck._fields, *CHECKS])).encode(),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_checks(tmp_path, name):
    (tmp_path / name).write_bytes(FORMS[name])
    assert read_fact_checks(tmp_path / name) == CHECKS


def test_a_workbooks_date_is_a_day_and_a_missing_publisher_is_the_site(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["claim", "date", "url"])
    book.active.append(["A claim", datetime.date(2025, 3, 4), "https://www.checks.example/1"])
    book.save(tmp_path / "a.xlsx")
    [check] = read_fact_checks(tmp_path / "a.xlsx")
    assert (check.date, check.publisher) == ("2025-03-04", "checks.example")


@pytest.mark.parametrize("content", ["claim\nOne, two and three\n", "\tclaim\n0\tOne, two and three\n"])
def test_a_table_of_claims_alone_keeps_their_commas(tmp_path, content):
    (tmp_path / "a.csv").write_text(content, encoding="utf-8")
    assert read_fact_checks(tmp_path / "a.csv") == [FactCheck("One, two and three")]


def test_what_cannot_be_used_is_named_and_control_codes_are_dropped(tmp_path, logged):
    with (tmp_path / "a.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["claim", "verdict"], ["", "False"], ["a" * 20_001], ["b\x1b[2J", "\u202eeurT"]])
    assert read_fact_checks(tmp_path / "a.csv") == [FactCheck("b [2J", "eurT")]
    assert "line 2 has no claim; line 3 has a text past the limit" in logged.text


def test_a_bad_line_costs_no_other_and_an_unread_column_is_named(tmp_path, logged):
    lines = ['{"claim": "It&#8217;s one", "label": "False"}', "{oops", '{"text": "a"}', '{"claim": ["a", "b"]}']
    (tmp_path / "a.jsonl").write_text("\n".join(lines), encoding="utf-8")
    assert read_fact_checks(tmp_path / "a.jsonl") == [FactCheck("It’s one")]
    assert "line 2 is not JSON; line 3 has no claim; line 4 has several claims" in logged.text
    assert "if one is among label, rename it" in logged.text


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", feed_of(CHECKS)[:-9], "cut short"),
        ("a.json", json.dumps(REVIEWS).encode("utf-16"), "not JSON in UTF-8"),
        ("a.json", b"[" * 99_999 + b"]" * 99_999, "nested more than 100 levels"),
        ("a.json", b'{"claim": "' + b"a" * 10**6 + b'"}', "past the limit of 20,000 characters"),
        ("a.json", feed_of([]), "no fact checks"),
        ("a.csv", b"text,verdict\na,b", "no header row with the columns claim"),
    ],
    ids=["cut", "utf-16", "deep", "long", "empty", "no claim column"],
)
def test_a_file_with_no_whole_fact_checks_is_refused(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(PostlensError, match=cause):
        read_fact_checks(tmp_path / name)


KEYS = st.sampled_from(["name", "@value", "alternateName", "other"])
VALUES = st.recursive(
    st.none() | st.integers(-9, 9) | st.text(), lambda part: st.lists(part) | st.dictionaries(KEYS, part)
)


@given(st.dictionaries(st.sampled_from(["author", "url", "reviewRating", "datePublished", "name"]), VALUES))
@pytest.mark.slow
def test_a_review_of_any_shape_gives_its_claim_and_only_text(tmp_path_factory, fields):
    path = tmp_path_factory.getbasetemp() / "any.json"
    path.write_text(json.dumps(claim_review(SHARK) | fields), encoding="utf-8")
    [check] = read_fact_checks(path)
    assert (check.claim, set(map(type, check))) == (SHARK.claim, {str})


def test_the_feeds_own_items_are_read(real_data):
    checks = read_fact_checks(real_data / "factchecks" / "feed_sample.json")
    assert [(check.verdict, check.date) for check in checks[::4]] == [
        ("Altered", "2026-05-19"),
        ("FALSE", "2026-05-19"),
    ]
    assert len(checks) == 5


@pytest.mark.parametrize("suffix", [".json", ".jsonl"])
def test_half_an_emoji_or_a_deep_part_costs_no_claim(tmp_path, suffix):
    claims = ["cut \ude00", "\ud83d cut", "whole 😀", "a path \\ud83d"]
    lines = [json.dumps({"claim": claim}) for claim in claims]
    lines.append(f'{{"extra": {"[" * 150}{"]" * 150}, "claim": "deep"}}')
    (path := tmp_path / f"a{suffix}").write_text("\n".join(lines), encoding="utf-8")
    assert [check.claim for check in read_fact_checks(path)] == ["cut", "cut", "whole 😀", "a path \\ud83d", "deep"]


def test_a_claim_may_be_an_object_and_a_correction_has_its_own_date(tmp_path):
    review = claim_review(SHARK) | {"claimReviewed": {"@type": "Claim", "text": "A"}, "dateModified": "2025-06-07"}
    (tmp_path / "a.json").write_text(json.dumps(review), encoding="utf-8")
    assert read_fact_checks(tmp_path / "a.json") == [SHARK._replace(claim="A", date="2025-06-07")]
