import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import fact_checks as benchmark
from postlens.checks.fact_checks.archive import Archive, FactCheck
from postlens.checks.fact_checks.matching import conflicts, matches
from postlens.checks.fact_checks.words import passages, plain, terms
from tests.fact_checks import GARLIC, SHARK, SHARK_POST

FILLER = "We spent the weekend at my aunt's, and the children loved the garden. Dinner was late again, as always. "


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (SHARK_POST, [SHARK]),
        (SHARK_POST.upper(), [SHARK]),
        ("Un requin nage sur une autoroute inondée à Rotterdam après la tempête", [SHARK]),
        ("风暴过后，一条鲨鱼在鹿特丹被淹的高速公路上游泳", [SHARK]),
        ("Drinking water with garlic cures the flu in a single day", [GARLIC]),
        (f"{FILLER * 12}{SHARK_POST} {FILLER * 12}", [SHARK]),
        ("A photo of my dog swimming in the lake after a storm", []),
        ("Traffic on the motorway to Rotterdam is slow this morning", []),
        ("The mayor of Lisbon has opened a new library", []),
        ('" OR * NEAR( AND the a of', []),
        (FILLER * 20, []),
    ],
)
def test_a_post_gets_the_check_of_its_claim_and_not_of_its_topic(claims, text, expected):
    assert [each.check for each in matches([text], [claims])] == expected


def test_at_most_three_are_shown_and_none_twice(claims, tmp_path):
    more = Archive.create(tmp_path)
    mirrors = [SHARK._replace(url=f"{SHARK.url}?copy={number}") for number in range(5)]
    more.add([SHARK, *mirrors])
    assert len(matches([SHARK_POST], [claims, more])) == 1
    more.add(each._replace(url=f"{each.url}0", publisher=each.url) for each in mirrors)
    assert len({each.check.publisher for each in matches([SHARK_POST], [claims, more])}) == 3


def test_a_few_words_may_match_but_never_closely(claims):
    [few], [all_of_it] = (matches([text], [claims]) for text in ("Shark swimming on Rotterdam motorway", GARLIC.claim))
    assert (few.is_close, all_of_it.is_close) == (False, True)


def test_real_tweets_get_their_check_and_ordinary_posts_get_none(real_data, tmp_path):
    by_file = benchmark.claims_by_file(real_data)
    sets = dict(benchmark.queries(real_data, by_file, tuning=True))
    tweets, archive = sets[benchmark.TWEETS][::32], Archive.create(tmp_path)
    wanted = {claim for tweet in tweets for claim in tweet.claims}
    archive.add(each for place, each in enumerate(by_file[benchmark.CHECKTHAT]) if each.claim in wanted or place < 150)
    found = [any(tweet.is_about(each.check) for each in matches([tweet.text], [archive])) for tweet in tweets]
    assert sum(found) >= 0.6 * len(tweets)
    ordinary = benchmark.counts("", sets["True posts of PHEME"][:70], archive)
    assert (ordinary["only_others"] <= 2, ordinary["leads"]) == (True, 0)


@given(st.text(st.sampled_from("ab .。!地😀#\n\ud83d") | st.characters(), max_size=60), st.integers(1, 30))
def test_passages_lose_no_word_and_terms_need_no_escaping(text, times):
    parts, words = passages(text * times), plain(text * times)
    assert not parts or set("".join(parts)) >= set(words) - {" "}
    assert all(term and '"' not in term and " " not in term for term in terms(words))


@pytest.mark.parametrize(
    ("claim", "post", "expected"),
    [
        ("North Korea has closed its ports", "South Korea has closed its ports", True),
        ("Austria has closed its ports", "australia has closed its ports", True),
        ("A photo shows a flood in Houston", "FLOOD IN MIAMI", True),
        ("The fire killed 12 people in Lyon", "The fire killed 3 people in Lyon", True),
        ("The fire killed 1,200 people in Lyon in 2020", "Terrible. 1200 dead in a fire in Lyon", False),
        ("Kenya has closed its ports", "Kenyan ports closed, says Reuters", False),
        ("Kenya closed Mombasa in 2019", "Kenya closed its port — Ann Lee May 3, 2020", False),
    ],
)
def test_other_names_or_numbers_conflict_and_fewer_or_more_do_not(claim, post, expected):
    assert conflicts(claim, post) == expected


def test_a_short_claim_on_a_picture_is_found_in_a_post_that_says_much_more(tmp_path):
    archive, check = Archive.create(tmp_path), FactCheck("The image shows a wind turbine graveyard in Wyoming.")
    archive.add([check, SHARK])
    post = "Thousands of old wind turbine blades dumped in a pit in Wyoming, since nobody can recycle them. So clean!"
    assert [each.check for each in matches([post], [archive])] == [check]
