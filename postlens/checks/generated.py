"""The AI-label check: does the file's metadata say that a generator made or changed the picture?"""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from postlens.checks.check import Check, Context, Finding, Step
from postlens.photos.metadata import Tag, one_line

# IPTC's digital source types.
WHOLLY_AI = "trainedAlgorithmicMedia"
PARTLY_AI = ("compositeWithTrainedAlgorithmicMedia", "compositedWithTrainedAlgorithmicMedia", "compositeSynthetic")
NO_SYSTEM = regex.compile(
    r"(?i)\W*(?:(?:no|none|not|n/?a|null|nil|false|0|unknown|without|keine?s?|aucune?|ningun[oa])\b.*)?"
)
# The keywords of a PNG's texts, and the name of a JPEG's comment, under which generators keep their settings.
SETTINGS_KEYWORDS = ("parameters", "prompt", "workflow", "comment", "generation_data", "aigc")
# Patterns in a generator's saved settings, each with the generator's name if it is known.
SETTINGS_PATTERNS = [
    (r"Steps: \d+, (?:Sampler|Schedule type|CFG scale|Seed)|\"sui_image_params\"", "Stable Diffusion"),
    (r"(?i)\"(?:class_)?type\": *\"[^\"]*(?:Sampler|CLIPTextEncode|CheckpointLoader|UNETLoader)", "ComfyUI"),
    (r"(?i)\"(?:negative_?prompt|cfg_?scale|guidance_scale|sampler(?:_name)?)\" *:", ""),
    (r"\"Label\" *: *\"?1\"? *,.*\"ContentProducer\"", ""),  # the label that China requires
]
# Midjourney writes into the caption: the prompt, its options, and then this id. A job id alone is not enough.
MIDJOURNEY = regex.compile(r" --(?:ar|v|niji|s|stylize|style|chaos|profile) \S.{0,200}Job ID: [0-9a-f]{8}-[0-9a-f]{4}-")
GENERATOR_KEYWORDS = {
    **dict.fromkeys(["invokeai_metadata", "invokeai_graph", "sd-metadata", "Dream"], "InvokeAI"),
    "fooocus_scheme": "Fooocus",
}
PROGRAMS = regex.compile(
    r"(?i)\b(?:NovelAI|Midjourney|DALL.?E|ChatGPT|Adobe Firefly|Stable Diffusion|Ideogram|Draw Things|ComfyUI)\b"
)


class AILabel(NamedTuple):
    wholly: bool
    tool: str
    evidence: str


class GeneratedCheck(Check):
    name, title = "generated", "AI label"
    question = "Does the file say that a generator made or changed it?"
    strength = 90

    def run(self, context: Context) -> Finding:
        labels = [*_in_credentials(context), *_in_xmp(context), *_in_texts(context)]
        if not labels and (context.has_unreadable_credentials or context.has_remote_credentials):
            return self.unchecked("We could not read its Content Credentials, where such a label would be.")
        if not labels:
            return self.clear(
                "The file has no AI label. The picture may still be generated: Postlens cannot tell that by its look.",
                "Social networks and screenshots strip such labels, and many generators write none.",
            )
        did = (
            "made this picture" if any(label.wholly for label in labels) else "changed this picture, or made part of it"
        )
        tool = next((f" ({label.tool})" for label in labels if label.tool), "")
        return self.warning(
            f"The file says that an AI generator{tool} {did}.",
            *dict.fromkeys(label.evidence for label in labels),
            step=Step("Does the post admit that the picture is generated? If not, ask its author for the original."),
        )


def _is_generative(source_type: str) -> bool:
    return _term(source_type).lower() in map(str.lower, [WHOLLY_AI, *PARTLY_AI])


def _term(source_type: str) -> str:
    return source_type.strip().rpartition("/")[2]


def _in_credentials(context: Context) -> Iterator[AILabel]:
    for action in context.credentials.actions if context.credentials else []:
        if _is_generative(action.source_type):
            term = _term(action.source_type)
            yield AILabel(
                term.lower() == WHOLLY_AI.lower() and action.is_whole,
                action.tool,
                f"Its Content Credentials give the source type “{term}”.",
            )


def _in_xmp(context: Context) -> Iterator[AILabel]:
    """Yield the AI labels in the picture's own XMP properties, ignoring those of files that went into it."""
    xmp = context.file.xmp
    for source_type in *xmp.get("DigitalSourceType", []), *xmp.get("DigitalSourceFileType", []):
        if _is_generative(term := _term(source_type)):
            yield AILabel(term.lower() == WHOLLY_AI.lower(), "", f"Its XMP metadata gives the source type “{term}”.")
    for system in map(one_line, xmp.get("AISystemUsed", [])):
        if not NO_SYSTEM.fullmatch(system):
            yield AILabel(False, system, f"Its XMP metadata says that the AI system “{system}” was used.")
    if "Made with Google AI" in xmp.get("Credit", []):
        yield AILabel(True, "Google AI", "Its XMP metadata gives the credit “Made with Google AI”.")


def _in_texts(context: Context) -> Iterator[AILabel]:
    header, xmp = context.post.photo.header, context.file.xmp
    if program := PROGRAMS.search(" ".join([context.file.software, *xmp.get("CreatorTool", [])])):
        yield AILabel(True, program[0], f"It names {program[0]} as its software.")
    for keyword in sorted(header.texts.keys() & GENERATOR_KEYWORDS.keys()):
        yield AILabel(True, GENERATOR_KEYWORDS[keyword], f"It holds a generator's settings, under “{keyword}”.")
    captions = header.texts.get("Description"), header.exif.get(Tag.ImageDescription), *xmp.get("description", [])
    if any(MIDJOURNEY.search(_ascii(caption)) for caption in captions):
        yield AILabel(True, "Midjourney", "Its caption is a prompt, with Midjourney's options and job id.")
    settings = "\n".join(map(_ascii, _settings(context)))
    for pattern, tool in SETTINGS_PATTERNS:
        if found := regex.search(pattern, settings):
            yield AILabel(True, tool, f"It holds a generator's settings: “{one_line(found[0])}”.")


def _settings(context: Context) -> Iterator[object]:
    """Yield the fields in which generators store settings. Captions are excluded, since they may quote such words."""
    header, xmp = context.post.photo.header, context.file.xmp
    yield from (value for keyword, value in header.texts.items() if str(keyword).lower() in SETTINGS_KEYWORDS)
    yield from (*xmp.get("UserComment", []), *xmp.get("AIGC", []), header.exif.get(Tag.UserComment))
    # In a WebP, ComfyUI reuses other EXIF fields, and prefixes each with "prompt:" or "workflow:".
    yield from (value for value in header.exif.values() if regex.match(r"(?i)(?:prompt|workflow): ?\{", _ascii(value)))


def _ascii(value: object) -> str:
    """Decode a field for ASCII matching. Without its zero bytes, ASCII is the same in all of EXIF's encodings."""
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).replace("\0", "")
