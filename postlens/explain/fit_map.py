"""Map where the photo shows what the text describes, using the fit check's model whatever the detector."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from postlens.checks import fit
from postlens.checks.fit import VAGUE, FitScorer, language_of, plain_words, threshold_for
from postlens.detectors.detector import Detector
from postlens.explain.attribution import smoothed
from postlens.explain.words import Phrase
from postlens.post import Post

# Baseline texts that describe nothing, translated by a language model into each language that the fit check reads.
# Each language needs its own: SigLIP 2 puts any Chinese words closer than English ones to any photo from China.
_TRANSLATIONS = {
    "es": "una foto | mira esto | esto es increíble | qué opinas | qué triste",
    "pt": "uma foto | olha isso | isso é incrível | o que você acha | que triste",
    "fr": "une photo | regarde ça | c'est incroyable | qu'en pensez vous | trop triste",
    "de": "ein foto | schau dir das an | das ist unglaublich | was meint ihr | so traurig",
    "it": "una foto | guarda qui | è incredibile | che ne pensate | che tristezza",
    "nl": "een foto | kijk eens | dit is geweldig | wat vind jij | zo verdrietig",
    "pl": "zdjęcie | spójrz na to | to niesamowite | co o tym myślicie | jakie to smutne",
    "sv": "ett foto | titta på det här | det är otroligt | vad tycker du | så sorgligt",
    "da": "et foto | se lige her | det er utroligt | hvad synes du | hvor trist",
    "ro": "o fotografie | uită te la asta | este uimitor | ce părere ai | ce trist",
    "hu": "egy fénykép | nézd meg ezt | ez elképesztő | mit gondolsz | de szomorú",
    "el": "μια φωτογραφία | κοίτα αυτό | είναι απίστευτο | τι λέτε | τι κρίμα",
    "ru": "фотография | посмотрите на это | это потрясающе | что вы думаете | как грустно",
    "uk": "фотографія | подивіться на це | це неймовірно | що ви думаєте | як сумно",
    "tr": "bir fotoğraf | şuna bakın | bu inanılmaz | ne düşünüyorsunuz | çok üzücü",
    "ar": "صورة | انظر إلى هذا | هذا مذهل | ما رأيكم | محزن جدا",
    "fa": "یک عکس | این را ببینید | شگفت انگیز است | نظر شما چیست | چه غم انگیز",
    "he": "תמונה | תראו את זה | זה מדהים | מה דעתכם | כמה עצוב",
    "hi": "एक तस्वीर | इसे देखो | यह अद्भुत है | आप क्या सोचते हैं | बहुत दुखद",
    "id": "sebuah foto | lihat ini | ini luar biasa | bagaimana menurutmu | sedih sekali",
    "zh": "一张照片 | 看看这个 | 哇 | 太神奇了 | 你怎么看 | 好难过 | 快来看 | 哈哈",
    "ko": "사진 | 이것 좀 보세요 | 정말 놀라워요 | 어떻게 생각하세요 | 너무 슬퍼요",
}
VAGUE_TEXTS = {"en": list(VAGUE)} | {language: texts.split(" | ") for language, texts in _TRANSLATIONS.items()}
FOUND_FROM = 0.03  # the lowest score at which a phrase counts as shown in the photo


class FitMap(NamedTuple):
    """Each score is a region's cosine similarity to the words, minus its similarity to texts that describe nothing."""

    regions: Tensor  # (rows, columns), the maximum over the text's passages
    phrases: Tensor  # (phrases, rows, columns)
    legible: bool  # whether the model reads the text's language well enough to be trusted

    @property
    def found(self) -> list[bool]:
        """For each phrase, whether the photo shows it anywhere."""
        return (self.phrases.flatten(1).amax(dim=1) >= FOUND_FROM).tolist()


@torch.no_grad()
def fit_map(detector: Detector, post: Post, phrases: Sequence[Phrase]) -> FitMap:
    scorer = FitScorer(fit.fit_settings(), detector.cache, detector.model.precision)
    text = post.text[: phrases[-1].end] if phrases else post.text  # Drop the tail that the detector did not read.
    passages = scorer.passages(text)
    texts = scorer.text_vectors([*passages, *(plain_words(phrase.text) for phrase in phrases)])
    language = language_of(text, list(VAGUE_TEXTS)) or "en"
    vague = scorer.text_vectors(VAGUE_TEXTS[language]).mean(dim=0)
    [features] = detector.cache.features(scorer.image, [post])
    maps = smoothed((texts - vague) @ features["regions"].T)
    return FitMap(maps[: len(passages)].amax(dim=0), maps[len(passages) :], threshold_for(text) is not None)
