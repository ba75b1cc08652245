"""Does the photo show what the text describes?"""

from collections.abc import Sequence
from dataclasses import replace

from postlens.checks import fit_score
from postlens.checks.check import Check
from postlens.checks.context import Context
from postlens.checks.finding import Finding, Link, Step
from postlens.checks.fit_score import FitScorer, has_words, threshold_for
from postlens.checks.next_steps import search_words
from postlens.post import Post


class FitCheck(Check):
    name, title = "fit", "Fit"
    question = "Does the photo show what the text describes?"
    needs = ("text", "image")
    strength = 50

    def prepare(self, contexts: Sequence[Context]) -> None:
        if legible := [context for context in contexts if threshold_for(context.post.text) is not None]:
            scorer = _scorer(contexts[0])
            scorer.photo_vectors([context.picture for context in legible])
            scorer.text_vectors([passage for each in legible for passage in scorer.passages(each.post.text)])

    def run(self, context: Context) -> Finding:
        text = context.post.text
        if not has_words(text):
            return self.unchecked("The text has no words to compare with the photo.")
        if (threshold := threshold_for(text)) is None:
            return self.unchecked("The text seems to be in a language that this check does not read well enough.")
        scorer = _scorer(context)
        score = scorer.score(Post(text, context.picture))
        measure = f"SigLIP 2, an image model, scores the pair {score:.3f}; under {threshold:.3f} is a mismatch."
        if score >= threshold and context.mismatched:  # "Nothing found" would contradict the detector beneath it.
            loosely = "The photo fits the text only loosely."
            return replace(
                self.note(loosely, "The detector counts that against the post. Honest posts do it too."), brief=loosely
            )
        if score >= threshold:
            return self.clear(
                "We see no clash between photo and text, but a false caption can fit just as well.",
                measure,
                "It sees only the kind of scene, so it often misses a photo of a similar event, place or person.",
            )
        if scorer.is_vague(text):
            return self.unchecked("The text describes nothing that a photo could show.")
        pictures = Link("Search for pictures", f"https://duckduckgo.com/?q={search_words(text)}&ia=images&iax=images")
        return self.warning(
            "The photo does not show what the text describes.",
            "Look for yourself. Honest posts do this too, such as a remark over a holiday photo or a stock picture.",
            measure,
            step=Step("Compare the photo with pictures of what the text describes.", (pictures,)),
        )


def _scorer(context: Context) -> FitScorer:
    return FitScorer(fit_score.fit_settings(), context.cache, context.precision)
