"""Summarising the findings in one sentence, and suggesting what the reader can check next."""

from collections.abc import Sequence
from urllib.parse import quote

from postlens.checks.check import Finding, Link, Status, Step
from postlens.encoders.preprocessing import EMOJI, Preprocessing
from postlens.post import Post

UNCHECKED = "The claim is unchecked: it could be false in ways we cannot see."
MAX_QUERY_WORDS, MAX_QUERY_CHARACTERS = 16, 120
REVERSE_SEARCHES = (
    Link("Google Images", "https://images.google.com/"),
    Link("TinEye", "https://tineye.com/"),
    Link("Bing", "https://www.bing.com/visualsearch"),
)


def lead_of(findings: Sequence[Finding]) -> Finding | None:
    """Return the first warning or leading note. The `findings` must be sorted with the strongest first."""
    return next((finding for finding in findings if finding.status == Status.WARNING or finding.leads), None)


def summary_of(findings: Sequence[Finding]) -> str:
    """Return the sentence that opens an answer. With no warning, it says that the claim is unchecked."""
    if not (lead := lead_of(findings)):
        return UNCHECKED
    if lead.status == Status.WARNING:
        return lead.text
    return f"The claim is unchecked, but {lead.text[0].lower()}{lead.text[1:]}"


def search_words(text: str) -> str:
    """Return the start of a text, without links, mentions and emoji, as a URL-encoded search query."""
    words = Preprocessing().clean(text).replace(f'{EMOJI}|[#"]', " ").text.split()
    return quote(" ".join(words[:MAX_QUERY_WORDS])[:MAX_QUERY_CHARACTERS], safe="")


def next_steps(post: Post, findings: Sequence[Finding]) -> list[Step]:
    """Return the steps that the findings suggest, followed by those that apply to any post.

    A link contains at most the post's own words, and is opened only by the reader.
    """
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
