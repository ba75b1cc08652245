"""The phrases about time that dateparser does not know, as regular expressions."""

# Beyond its "today", "yesterday" and "this week". The keys are the languages that the date check reads.
RECENTLY = {
    "en": r"this (?:morning|afternoon|evening|weekend)|tonight|last night|(?:right|just|happening) now"
    r"|^\W*breaking(?=\W*news|\s*[:|–-])|(?-i:(?<!-)BREAKING)|(?:min(?:ute)?s|moments|hours?|hrs|[2-6] days) ago",
    "es": "esta (?:mañana|tarde|noche|madrugada)|anoche|ahora mismo|última hora",
    "pt": "(?:n?est|ness)a (?:manhã|tarde|noite|madrugada)|agora mesmo",
    "fr": "ce (?:matin|soir)|cette nuit|cet après-midi|en ce moment",
    "de": "soeben|gerade eben",
    "it": "stamattina|stamani|stasera|stanotte|questa (?:mattina|sera|notte)",
    "nl": "vanochtend|vanmorgen|vanmiddag|vanavond|vannacht",
    "tr": "bu (?:sabah|akşam|gece)",
    "id": "(?:pagi|malam) ini|tadi (?:pagi|malam)",
    "ru": "этим утром|этой ночью|прямо сейчас",
    "vi": "(?:sáng|chiều|tối|đêm) nay",
    "zh": "今日|今早|今晨|今晚|昨晚|昨日|刚刚(?!好)",
    "ja": "今朝|今夜|昨夜",
    "ko": "어젯밤",
    **dict.fromkeys(["ar", "hi", "pl", "uk", "sv"], ""),
}
NAMES = r"(?i)(?:USA|India|Russia|Israel|Psychology) Today|(?:Today|Tonight) Show|today\.com|今日头条"
VERBS = r"\b(?:may|march)\b"  # as in "3 may die"

# With one of these, "today" is the day of remembering. dateparser adds each language's "years ago".
LOOKING_BACK = (
    r"(?:years?|yrs?|decades?|months?) (?:ago|on|later|since|today)|last year|on this day|remember\w*|in memory"
    r"|anniversa\w+|aniversá?a?rio|jahrestag|годовщин\w+|лет назад|周年|주년|como hoy|se cumplen|faz \w+ anos"
)
# With one of these, the text does not claim that the photo is of its date.
ADMITTING = r"throwback|flashback|tbt|otd|(?:old|file|archive|stock) (?:photo|pic|picture|image)|archivbild|de archivo"
# What stands before a date that only bounds a time, and does not say when the photo was taken.
BOUND = r"\b(?:since|until|till|by|before|after|due|born|desde|hasta|até|depuis|seit|bis|dal|sinds)(?: \w{1,3})? $"
# What stands before a year, and not before a count.
IN_YEAR = r"\b(?:in|from|of|en|em|de|von|nel|в) $"
# What stands before a year that is claimed for the photo.
TAKEN = (
    r"\b(?:(?:taken|photographed|filmed|tomada|tirada|prise|scattata)(?: (?:in|at|en|em|à|a)(?: [^\s.!?]+){1,3})?"
    r" (?:in|en|em|nel)|(?:photo|photograph|picture|image)(?: is)? from) $"
)
