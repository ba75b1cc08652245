"""What a reader can check next. A link holds the post's own words at most, and only the reader opens it."""

from collections.abc import Sequence
from urllib.parse import quote

from postlens.checks.finding import Finding, Link, Step
from postlens.encoders.preprocessing import EMOJI, Preprocessing
from postlens.post import Post

MAX_WORDS, MAX_CHARACTERS = 16, 120
REVERSE_SEARCHES = (
    Link("Google Images", "https://images.google.com/"),
    Link("TinEye", "https://tineye.com/"),
    Link("Bing", "https://www.bing.com/visualsearch"),
)


def search_words(text: str) -> str:
    """The start of a text, without its links, mentions and emoji, as part of an address."""
    words = Preprocessing().clean(text).replace(f'{EMOJI}|[#"]', " ").text.split()
    return quote(" ".join(words[:MAX_WORDS])[:MAX_CHARACTERS], safe="")


def next_steps(post: Post, findings: Sequence[Finding]) -> list[Step]:
    """Those that the findings suggest, and then those that any post deserves."""
    steps = [finding.step for finding in findings if finding.step]
    if words := search_words(post.text):
        links = (
            Link("Fact checks", f"https://toolbox.google.com/factcheck/explorer/search/{words}"),
            Link("News", f"https://duckduckgo.com/?q={words}&ia=news&iar=news"),
        )
        steps.append(Step("See whether a fact-checker or a news outlet has covered the claim.", links))
    if post.image and not any(step.links == REVERSE_SEARCHES for step in steps):
        steps.append(Step("Find where the photo first appeared, with a reverse image search.", REVERSE_SEARCHES))
    return steps
