from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from postlens.checks.date_words import post_date, time_words
from tests.made_up import dated, encoded, picture, with_xmp

OLD = dated(picture(0), "2017:08:31 11:20:45")
SEEN_IN_2012 = [{"year": 2012}, {"year": None}, {"year": 2015}]


@pytest.mark.parametrize(
    "text",
    [
        "Rescue in Houston this morning, 2 January 2027",
        "Rescue in Houston this morning, 2 January 2099",
        "Flooding on Jan. 2nd, 2024",
        "Flooding on the 2nd of January 2024",
        "The flood of November 2022",
        "Flood, 2024-01-02",
        "Flood 01/02/2024",
        "The worst flood since 1998 hit on 3 March 2024",
        "Photo taken in Spain in 2024",
        "Photo from 2024 Texas floods",
        "Flood 5 March 2024. The dam was built 50 years ago",
        "Flood on 5 March 2024, the worst since 2017: 2000 people rescued",
        *(f"Flood {day}" for day in ("1/2/24", "15.03.24", "Jan 2nd '24", "5-Mar-2024", "March 5,2024", "5. 3. 2024")),
        "Flood 2024-03-05T10:00",
        "Наводнение 5 марта 2024г.",
        "فيضانات ٥ مارس ٢٠٢٤",
        "Inundaciones en Valencia el 29 de octubre de 2024",
        "Enchente em Porto Alegre em 3 de maio de 2024",
        "Inondations à Paris le 1er janvier 2024",
        "Hochwasser in Passau am 2. Juni 2024",
        "Alluvione a Bologna il 19 ottobre 2024",
        "Наводнение в Орске 6 апреля 2024 года",
        "2024年7月5日湖南发生洪水",
        "2024년 7월 5일 서울 홍수",
        "فيضانات في درنة يوم 11 سبتمبر 2023",
    ],
)
def test_a_claimed_date_after_the_files_is_a_warning(finding, text):
    result = finding("date", OLD, text)
    assert (result.status, result.text.endswith("taken on 31 August 2017.")) == ("warning", True)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "A rescue in Port Arthur",
        "A rescue on 31 August 2017",
        "A rescue on 2 September 2017",
        "Today we remember the flood of August 2017",
        "Today, 1 March 2024, we remember 2017",
        "Seven years ago today",
        "Hoy hace siete años",
        "Hoy se cumplen 7 años de Harvey",
        "今天是哈维飓风七周年",
        "It's been 7 years today since Harvey",
        "Remembering Harvey today",
        "Found this old photo today",
        "Hurricane Harvey, file picture. Aid bill passed 5 March 2024",
        *(f"Harvey, {day}. Still hurts today" for day in ("8/31/17", "Aug '17", "August 31")),
        "My photo taken during Harvey won the 2019 Pulitzer",
        "Photo shows soldiers who retired in 2021",
        "Record-breaking: Harvey's rain, via TODAY.com",
        "Throwback: this morning I found this",
        "The city's 2025 budget pays for flood defences",
        "The road has been closed since March 2024",
        "The bridge will reopen on 5 March 2099",
        "2024 people were rescued, and 3 may die",
        "USA Today covered the flood",
        "Hier ist das Hochwasser am schlimmsten gewesen",
        "The march is now a memory https://a.b/2024/01/02/today",
    ],
)
def test_the_right_old_date_or_a_year_in_passing_only_shows_the_files_date(finding, text):
    result = finding("date", OLD, text, date="2024-06-01")
    assert (result.status, result.leads) == ("note", False)
    assert result.text == "The file says that it was taken on 31 August 2017."


@pytest.mark.parametrize(
    "text",
    [
        "Houston TODAY",
        "BREAKING flood in Houston",
        "Houston 20 mins ago",
        "Houston last night",
        "Inundaciones en Valencia hoy",
        "Valencia hoy",
        "Les inondations d’aujourd’hui à Paris",
        "Das Hochwasser heute in Passau",
        "Наводнение в Орске сегодня",
        "湖南今天发生洪水",
        "今朝の東京の洪水です",
        "आज मुंबई में बाढ़",
    ],
)
def test_today_is_a_condition_until_the_post_has_a_date(finding, text):
    undated, later, then = (finding("date", OLD, text, day) for day in (None, "2020-05-01", "1 Sep 2017"))
    assert (undated.status, undated.leads, undated.text.startswith("If this post is new")) == ("note", True, True)
    assert (later.status, then.status, then.leads) == ("warning", "note", False)


def test_a_date_that_reads_two_ways_warns_only_if_both_are_later(finding):
    february = dated(picture(0), "2024:02:01 10:00:00")
    assert finding("date", february, "Flood on 01/02/2024").status == "note"
    assert finding("date", february, "Flood today", date="02/11/2024").status == "note"
    assert finding("date", february, "Flood today", date="10/11/2024").status == "warning"


@pytest.mark.parametrize(
    "typed", ["2024-03-05", "20240305", "Tue Mar 05 10:00:00 +0000 2024", "5. März 2024", "2024-03-05 10:00:00"]
)
def test_a_posts_date_is_read_as_people_write_it(typed):
    assert post_date(typed) == date(2024, 3, 5)


@pytest.mark.parametrize("typed", ["yesterday", "9999-12-31", "45000"])
def test_a_posts_date_that_cannot_be_read_matters_only_to_today(finding, typed):
    statuses = [
        finding("date", OLD, text, typed).status for text in ("Houston today, March 5", "Houston, 5 March 2024")
    ]
    assert statuses == ["unchecked", "warning"]


def test_a_day_without_a_year_needs_the_posts_date(finding):
    assert [finding("date", OLD, "Flood on 3 May", day).status for day in (None, "2020-05-04")] == ["note", "warning"]


def test_the_year_in_which_a_photo_was_seen_counts_from_its_end(finding):
    def status(text):
        return finding("date", encoded(picture(0)), text, matches=SEEN_IN_2012).status

    assert status("A storm in May 2020 floods 2000 homes, the worst since 1953") == "warning"
    assert [status(f"A storm in {month}") for month in ("December 2012", "March 2013", "May 2009")] == [
        "note",
        "warning",
        "note",
    ]


@pytest.mark.parametrize(
    "taken",
    [
        "0000:00:00 00:00:00",
        "2000:01:01 00:00:12",
        "1970:01:02 09:00:00",
        "2000:01:03 15:22:10",
        "1899:12:30 00:00:00",
        "9999:12:31",
        "2017:13:45",
        "x" * 999,
    ],
)
def test_a_clock_that_was_never_set_or_an_absurd_date_is_no_date(finding, taken):
    result = finding("date", dated(picture(0), taken), "Flood on 2 January 2024")
    assert (result.status, result.text) == ("unchecked", "Nothing tells us when the photo was taken.")


def test_a_date_in_xmp_counts_and_that_of_an_ingredient_does_not(finding):
    own = "<x:DateCreated>2017-08-31T11:20:45</x:DateCreated>"
    pantry = f"<x:Pantry><rdf:Description>{own}</rdf:Description></x:Pantry>"
    statuses = [finding("date", with_xmp(picture(0), each), "Flood in May 2024").status for each in (own, pantry)]
    assert statuses == ["warning", "unchecked"]


@given(st.lists(st.sampled_from(["31 ", "2024", "May ", "/", "-", ".", "99", "年", "2月", " de ", "0", "today"])))
def test_any_jumble_of_dates_is_read_without_a_crash(pieces):
    for mention in time_words("".join(pieces)).mentions:
        assert all(reading.first <= reading.last for reading in mention.readings)
