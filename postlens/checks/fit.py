"""The fit check: does the photo show what the text describes? It thresholds SigLIP 2's cosine similarity."""

from collections.abc import Iterator, Sequence
from functools import cache

import regex
import torch
from torch import Tensor

from postlens.checks.check import Check, Context, Finding, Fit, Link, Step
from postlens.checks.summary import search_words
from postlens.encoders.aligned import AlignedImageEncoder, AlignedTextEncoder
from postlens.encoders.backbone import Backbone
from postlens.encoders.cache import FeatureCache
from postlens.encoders.languages import MAX_LOG_ODDS, language_log_odds, likeliest_language
from postlens.encoders.preprocessing import Preprocessing
from postlens.encoders.text import load_tokenizer
from postlens.files import assets
from postlens.post import Photo, Post
from postlens.settings import Settings

PASSAGE_TOKENS, TARGET_PASSAGE_COUNT = 24, 12  # A very long text gets longer passages, to stay near that count.
# A text that is very similar to one of these describes nothing, so no photo could fit it.
VAGUE = ("a photo", "look at this", "wow", "this is amazing", "what do you think", "so sad", "check this out", "lol")
MIN_VAGUE_SIMILARITY = 0.87


class FitSettings(Settings):
    backbone: Backbone
    preprocessing: Preprocessing
    thresholds: dict[str, float]  # by language; the model reads no other language well enough


@cache
def fit_settings() -> FitSettings:
    return FitSettings.model_validate_json((assets() / "fit.json").read_bytes())


def plain_words(text: str) -> str:
    """Spell out hashtags, and drop the symbols that make SigLIP 2 expect a picture of a tweet."""
    return Preprocessing(plain_words=True).clean(text).text


def language_of(text: str, languages: Sequence[str]) -> str | None:
    """Return English if plausible, else the likeliest of `languages`, or `None` if the text is clearly in another."""
    words = plain_words(text).lower()
    for candidates in ["en"], languages:
        if language_log_odds(words, candidates) <= MAX_LOG_ODDS:
            return likeliest_language(words, candidates)
    return None


def has_words(text: str) -> bool:
    return bool(regex.search(r"\p{L}", plain_words(text)))


def threshold_for(text: str) -> float | None:
    """Return the mismatch threshold for the text's language, or `None` if the model cannot read it well enough."""
    thresholds = fit_settings().thresholds
    return thresholds.get(language_of(text, list(thresholds)) or "") if has_words(text) else None


class FitScorer:
    """Scores text-photo similarity. It is cheap to construct: the backbone is shared, and loads on first use."""

    def __init__(self, settings: FitSettings, cache: FeatureCache, precision: torch.dtype = torch.float32) -> None:
        self.text = AlignedTextEncoder(settings.backbone, settings.preprocessing, dtype=precision)
        self.image = AlignedImageEncoder(settings.backbone, settings.preprocessing, dtype=precision)
        self.cache = cache

    def score(self, post: Post) -> float:
        """Return the highest cosine similarity between the photo and any passage of the text."""
        return float((self.text_vectors(self.passages(post.text)) @ self.photo_vectors([post.photo])[0]).max())

    def is_vague(self, text: str) -> bool:
        similarities = self.text_vectors(self.passages(text)) @ self.text_vectors(VAGUE).T
        return bool(similarities.amax(dim=1).min() >= MIN_VAGUE_SIMILARITY)

    def passages(self, text: str) -> list[str]:
        """Split the text into runs of sentences that fit within the encoder's token limit."""
        max_tokens, tokenizer = self.text.preprocessing.max_tokens - 1, load_tokenizer(self.text.backbone)

        def length(words: str) -> int:
            return len(tokenizer.encode(words.lower(), add_special_tokens=False))

        def pieces(words: str) -> Iterator[str]:
            if length(words) <= max_tokens:
                yield words
            else:
                middle = words.rfind(" ", len(words) // 4, len(words) // 2)
                middle = middle if middle > 0 else len(words) // 2
                yield from (piece for half in (words[:middle], words[middle:]) for piece in pieces(half.strip()))

        if (total := length(whole := plain_words(text))) <= max_tokens:
            return [whole]
        limit, passages = min(max(total // TARGET_PASSAGE_COUNT, PASSAGE_TOKENS), max_tokens), [""]
        for sentence in regex.split(r"(?<=[.!?])\s|(?<=[。！？\n])", text):
            for piece in pieces(plain_words(sentence)):
                if passages[-1] and length(f"{passages[-1]} {piece}") > limit:
                    passages.append("")
                passages[-1] = f"{passages[-1]} {piece}".strip()
        return list(dict.fromkeys(filter(None, passages)))

    def text_vectors(self, texts: Sequence[str]) -> Tensor:
        return self.cache.pooled(self.text, [Post(text) for text in texts])

    def photo_vectors(self, photos: Sequence[Photo]) -> Tensor:
        return self.cache.pooled(self.image, [Post(image=photo) for photo in photos])


class FitCheck(Check):
    name, title = "fit", "Fit"
    question = "Does the photo show what the text describes?"
    needs = ("text", "image")
    strength = 50

    def prepare(self, contexts: Sequence[Context]) -> None:
        if to_score := [
            context for context in contexts if not context.fit and threshold_for(context.post.text) is not None
        ]:
            scorer = _scorer(contexts[0])
            scorer.photo_vectors([context.picture for context in to_score])
            scorer.text_vectors([passage for context in to_score for passage in scorer.passages(context.post.text)])

    def run(self, context: Context) -> Finding:
        text = context.post.text
        if not has_words(text):
            return self.unchecked("The text has no words to compare with the photo.")
        if (threshold := threshold_for(text)) is None:
            return self.unchecked("The text seems to be in a language that this check does not read well enough.")
        score, is_vague = context.fit or measure_fit(context, threshold)
        measure = f"SigLIP 2, an image model, scores the pair {score:.3f}; under {threshold:.3f} is a mismatch."
        if score >= threshold and context.mismatched:  # "Nothing found" would contradict the detector's result.
            return self.note(
                "The photo fits the text only loosely.",
                "The detector counts that against the post. Honest posts do it too.",
            )
        if score >= threshold:
            return self.clear(
                "We see no clash between photo and text, but a false caption can fit just as well.",
                measure,
                "It sees only the kind of scene, so it often misses a photo of a similar event, place or person.",
            )
        if is_vague:
            return self.unchecked("The text describes nothing that a photo could show.")
        pictures = Link("Search for pictures", f"https://duckduckgo.com/?q={search_words(text)}&ia=images&iax=images")
        return self.warning(
            "The photo does not show what the text describes.",
            "Look for yourself. Honest posts do this too, such as a remark over a holiday photo or a stock picture.",
            measure,
            step=Step("Compare the photo with pictures of what the text describes.", (pictures,)),
        )


def measure_fit(context: Context, threshold: float) -> Fit:
    scorer, text = _scorer(context), context.post.text
    score = scorer.score(Post(text, context.picture))
    return Fit(score, is_vague=score < threshold and scorer.is_vague(text))


def _scorer(context: Context) -> FitScorer:
    return FitScorer(fit_settings(), context.cache, context.precision)
