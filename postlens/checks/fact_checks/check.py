"""The fact-check lookup: has a fact-checker written about this claim?"""

from collections.abc import Sequence

from postlens.checks.check import Check, Citation, Context, Finding, Step
from postlens.checks.fact_checks.archive import Archive, FactCheck
from postlens.checks.fact_checks.matching import Candidate, leading, matches
from postlens.checks.fact_checks.words import passages
from postlens.errors import PostlensError
from postlens.photos.screenshot import UNREADABLE, may_be_screenshot, text_in
from postlens.post import Post

QUOTED_CHARACTERS = 200
FEED_CREDIT = "The public fact checks are compiled by Data Commons, under CC BY. Anyone can submit to its feed."


class FactCheckCheck(Check):
    name, title = "fact_check", "Fact checks"
    question = "Has a fact-checker written about this claim?"
    needs = ()
    strength, warns = 85, False

    def run(self, context: Context) -> Finding:
        if not context.archives:
            return self.unchecked("The claim was not looked up.")
        archives, errors = _usable(context.archives)
        if errors and not archives:
            return self.unchecked(errors[0])
        if not archives:
            return self.unchecked("There is no archive of fact checks here yet; “postlens factchecks fetch” gets one.")
        image_text = _image_text(context.post)
        if not (texts := [text for text in (context.post.text, image_text or "") if passages(text)]):
            return self.unchecked(UNREADABLE if image_text is None else "The post has no words to look up.")
        searched = f"the {sum(map(len, archives)):,} fact checks that we have"
        searched += "" if all(archive.is_whole for archive in archives) else " so far"
        if not (found := matches(texts, archives)):
            return self.clear(
                f"We found no such claim among {searched}, which proves nothing.",
                "Most false claims are never checked, and we miss some that were.",
                *errors,
            )
        lead = leading(found)
        best, *others = sorted(found, key=lambda match: match is not lead)
        evidence = [f"We looked among {searched}.", *errors]
        if best.passage not in passages(context.post.text):
            evidence.insert(0, f"We read this in the image: “{best.passage}”")
        if any(match.is_from_feed for match in found):
            evidence.append(FEED_CREDIT)
        step = Step("Read the fact check, and see whether its claim is really this post's.")
        cited = (_citation(match.check) for match in (best, *others))
        return self.note(_sentence(best, leads=bool(lead)), *evidence, *cited, step=step, leads=bool(lead))


def _citation(check: FactCheck) -> Citation:
    label = "The claim that was checked"
    return Citation(check.claim, check.publisher, check.url, check.date, check.title, label, rating=check.verdict)


def _sentence(match: Candidate, leads: bool) -> str:
    """Word the finding. It omits the fact check's rating, which in a summary would be mistaken for this post's."""
    if leads:
        claim = match.check.claim
        quoted = claim if len(claim) <= QUOTED_CHARACTERS else f"{claim[:QUOTED_CHARACTERS]}…"
        return f"A fact-checker has examined a similar claim: “{quoted}”"
    if match.is_trusted:
        return "A fact-checker has written about a claim that may be related."
    return "A site that may not be a fact-checker has written about a claim that may be related."


def _usable(given: Sequence[Archive]) -> tuple[list[Archive], list[str]]:
    """Return the archives that hold fact checks, and an error message for each damaged one."""
    archives, errors = [], []
    for archive in given:
        try:
            archives += [archive] if archive else []
        except PostlensError as error:
            errors.append(str(error))
    return archives, errors


def _image_text(post: Post) -> str | None:
    """Run OCR on the image. It takes a second, so if the post has its own text, only screenshots and cards are read."""
    if post.image and (not passages(post.text) or may_be_screenshot(post.image)):
        return text_in(post.image)
    return ""
