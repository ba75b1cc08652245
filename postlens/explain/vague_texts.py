"""Texts that describe nothing, translated by a language model into each language that the fit check reads.

SigLIP 2 finds any Chinese words closer to any photo from China than English ones, so words are held against their own
language's.
"""

from postlens.checks.fit_score import VAGUE

_TEXTS = {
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
VAGUE_TEXTS = {"en": list(VAGUE)} | {language: texts.split(" | ") for language, texts in _TEXTS.items()}
