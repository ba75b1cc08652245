"""The phrases about time that dateparser does not know, as regular expressions."""

# Beyond its "now", "today", "yesterday" and "this week". The keys are the languages that the date check reads.
RECENTLY = {
    "en": r"this (?:morning|afternoon|evening|weekend)|tonight|last night|(?:right|just) now"
    r"|(?:min(?:ute)?s|moments|hours?|hrs|[2-6] days) ago",
    "es": "esta (?:mañana|tarde|noche|madrugada)|anoche|ahora mismo",
    "pt": "(?:n?est|ness)a (?:manhã|tarde|noite|madrugada)|agora mesmo",
    "fr": "ce (?:matin|soir)|cette nuit|cet après-midi|en ce moment|à l'instant",
    "de": "soeben|gerade eben",
    "it": "stamattina|stamani|stasera|stanotte|questa (?:mattina|sera|notte)|adesso",
    "nl": "vanochtend|vanmorgen|vanmiddag|vanavond|vannacht|zojuist",
    "sv": "i ?morse|i ?kväll|i ?natt",
    "pl": "przed chwilą",
    "tr": "bu (?:sabah|akşam|gece)|şu an(?:da)?|az önce",
    "id": "(?:pagi|malam|saat) ini|tadi (?:pagi|malam)",
    "vi": "(?:sáng|chiều|tối|đêm) nay|lúc này",
    "ru": "этим утром|этой ночью|только что",
    "uk": "цього ранку|цієї ночі|щойно",
    "ar": "هذا الصباح|الليلة|الان",
    "hi": "अभी",
    "zh": "今日|今早|今晨|今晚|昨晚|昨日|現在|剛剛",
    "ja": "今朝|今夜|昨夜",
    "ko": "어젯밤|방금|현재",
}
# How news is announced. These name no time, so they never date a picture.
AS_NEWS = (
    r"live|breaking|just in|happening|developing|currently|latest|en (?:vivo|directo?)|[uú]ltim[ao] ?(?:hora|minuto)"
    r"|urgente?|ao vivo|dernière minute|eilmeldung|aktuell|in diretta|ultim'ora|net binnen|direkt|senaste nytt"
    r"|na żywo|pilne|canlı|son dakika|siaran langsung|terkini|trực tiếp|tin nóng|срочно|прям\w+ (?:эфир|ефір)\w*"
    r"|терміново|наживо|عاجل|مباشر|लाइव|ब्रेकिंग|直播|突发|快讯|速報|生中継|ライブ|속보|생중계|실시간"
)

# The rest finds a text that dates the picture itself, in any of those languages at once.
_START = r"(?:^|[.!?:;(|–—。！，]\W*)\W*"
_THIS = (
    r"(?:th(?:is|e|ese)|my|our|esta|essa|la|a|cette|diese[sr]|das|questa|deze|de|denna|to|эт[оа]т?|це|bu|هذه|यह"
    r"|이|この|这张?)"
)
_PHOTO = (
    r"(?:photo(?:graph|graphie)?s?|pic(?:ture)?s?|images?|shot|snap|fot(?:o|os|on|ografía|ografia|oğraf)|imagen|imagem"
    r"|bild(?:en)?|aufnahme|immagine|zdjęcie|фото(?:графия)?|снимок|знімок|(?:bức )?ảnh|الصورة|صورة|तस्वीर|फोटो"
    r"|照片|写真|사진)(?: ini| này|は|은)?"
)
_WAS = r"(?:was|is|were|are|fue|es|foi|é|a été|est|wurde|ist|è(?: stata)?|werd|är|zostało|был[оа]?|було|được|是)"
# These can open a sentence with no word for "photo" before them.
_TAKEN = (
    r"(?:taken|photographed|pictured|filmed|tomada|tirada|prise|aufgenommen|scattata|genomen|tagen|zrobione|снято|знято"
    r"|diambil|chụp|التقطت|拍?摄于)"
)
_MADE = rf"(?:{_TAKEN}|shot|captured|snapped|sacada|hecha|feita|gemacht|gemaakt|togs|wykonane|сделан[оа]?|зроблено)"
_IN = r"(?:in|at|near|outside|over|en|em|n[oa]|à|a|bei|i|w|в|у|di|tại|في)(?: the)?"
# A proper name or one common word, so that no verb can come between "taken" and the time.
_PLACE = rf"(?:(?: here)?(?:,? {_IN}(?:,? (?-i:\p{{Lu}})[\w'-]*){{1,4}}){{0,2}}| {_IN} \w+)"
_ON = r"(?:,? (?:on(?: the)?|in|el|en|em|le|am|im|il|nel|op|den|в|у|pada|(?:vào )?ngày|في|earlier|just|only|\w+day))"
_SUBJECT = rf"{_START}(?:(?:this is|here is|here's) )?(?:{_THIS} ?)?{_PHOTO}(?:,| ?{_WAS})?"
_I_TOOK = rf"{_START}(?:(?:I|we) )?(?:just )?(?:took|shot|snapped) this(?: {_PHOTO})?"
# As a caption has it. "She was photographed today" tells of an event, and need not mean this picture.
_PICTURED = (
    r"(?<!\b(?:I|we|not|never|last|be|been|being|got|\w+n't|I was|we were) )"
    r"\b(?:pictured|(?<!\b(?:was|were) )photographed)"
)
_HOW_RECENT = r"(?: (?:\d+|an?|a few|two|three))?"  # before "hours ago"
_FROM = r"(?:from|del?|du|vom?|von|van|från|z|от|від)"

# What stands before a time that is the picture's own, as in "This photo was taken in Paris on".
BEFORE_ITS_DATE = (
    rf"(?:{_SUBJECT} ?{_MADE}|{_START}(?:this {_WAS} )?{_TAKEN}|{_I_TOOK}|{_PICTURED})"
    rf"{_PLACE}{_ON}{{0,2}}{_HOW_RECENT},? ?$|{_SUBJECT} {_FROM} $"
)
# Where the verb comes last, as in "Das Foto wurde heute aufgenommen": what stands before the time, and after it.
BEFORE_TIME_AND_VERB = rf"(?:{_SUBJECT}{_ON}?|{_START}(?:这是|これは)?) ?$"
VERB_AFTER_TIME = (
    rf"^{_PLACE} (?:aufgenommen|gemacht|genomen|gemaakt|çekildi|ली गई)(?!\w)"
    r"|^(?:在\w{1,8})?(?:拍的|拍摄|拍攝)|^に?(?:撮影|撮った)|^에? ?(?:촬영|찍은)"
)
# After these, "today" is not the day meant: "taken today ten years ago", "a photo from today's paper".
ANOTHER_DAY = r"^'s|^\W*(?:\w+ ){1,2}(?:years?|yrs?|años|anos|ans|jahren?|anni|jaar|лет|года?)\b"
