"""What follows from the findings: the sentence that leads an answer, and what the reader can check next.

The one sentence that leads an answer. With no warning, it says that the claim is unchecked.

What a reader can check next. A link holds the post's own words at most, and only the reader opens it.
"""

from collections.abc import Sequence
from urllib.parse import quote

from postlens.checks.check import Finding, Link, Status, Step
from postlens.encoders.preprocessing import EMOJI, Preprocessing
from postlens.post import Post

UNCHECKED = "The claim is unchecked: it could be false in ways we cannot see."


def lead_of(findings: Sequence[Finding]) -> Finding | None:
    """The `findings` come with the strongest first."""
    return next((each for each in findings if each.status == Status.WARNING or each.leads), None)


def summary_of(findings: Sequence[Finding]) -> str:
    if not (lead := lead_of(findings)):
        return UNCHECKED
    if lead.status == Status.WARNING:
        return lead.text
    return f"The claim is unchecked, but {lead.text[0].lower()}{lead.text[1:]}"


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
