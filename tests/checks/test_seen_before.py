import pytest

from postlens.photos.index import open_indexes
from tests.made_up import encoded, picture

IMAGE = encoded(picture(0))


def match(label, year=None, event=""):
    return {"image_id": "a", "dataset": "b", "label": label, "year": year, "event": event, "similarity": 1}


@pytest.mark.parametrize(
    ("matches", "status", "text"),
    [
        (
            [match("real", 2011, "a fair"), match("fake", 2015, "a quake"), match("fake", 2012, "a storm")],
            "warning",
            "This photo was shared in 2012 with false claims about a storm.",
        ),
        ([match("fake")], "warning", "This photo was shared with false claims."),
        ([match("real", 2011, "a fair")], "note", "This photo was already circulating in 2011, in posts about a fair."),
        ([match(None)], "note", "This photo is in an archive."),
        (
            [match(None, 2017, "a fair")],
            "note",
            "This photo is in an archive of photos about a fair, and already existed in 2017.",
        ),
        ([], "clear", "It is not among the 514 photos that we know, which proves nothing."),
    ],
)
def test_only_a_photo_that_was_shared_with_false_claims_is_a_warning(finding, matches, status, text):
    result = finding("seen_before", IMAGE, indexes=open_indexes(), matches=matches)
    assert (result.status, result.text) == (status, text)


def test_without_a_lookup_it_is_unchecked(finding):
    assert finding("seen_before", IMAGE).status == "unchecked"


def test_a_collages_outlined_photo_does_not_get_the_story_of_the_one_beside_it(finding):
    story = {"shows": "A film still.", "publisher": "", "url": ""}
    left = match("fake", 2012) | {"part": [0, 0, 0.5, 1], "beside": False}
    stories = [
        finding("seen_before", IMAGE, indexes=open_indexes(), matches=[left, left | story | {"part": part}]).citations
        for part in ([0.49, 0, 1, 1], [0, 0.1, 0.45, 1])
    ]
    assert list(map(len, stories)) == [0, 1]
