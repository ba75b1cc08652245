"""Does the file say that a generator made or changed the picture?"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import regex

from postlens.checks.check import Check, Context, Finding, Step
from postlens.photos.metadata import Tag, one_line

# IPTC's digital source types.
WHOLLY = "trainedAlgorithmicMedia"
PARTLY = ("compositeWithTrainedAlgorithmicMedia", "compositedWithTrainedAlgorithmicMedia", "compositeSynthetic")
NO_SYSTEM = regex.compile(
    r"(?i)\W*(?:(?:no|none|not|n/?a|null|nil|false|0|unknown|without|keine?s?|aucune?|ningun[oa])\b.*)?"
)
# The keywords of a PNG's texts, and the name of a JPEG's comment, under which generators keep their settings.
SETTINGS_KEYWORDS = ("parameters", "prompt", "workflow", "comment", "generation_data", "aigc")
# What a generator leaves among its settings, and its name.
TRACES = [
    (r"Steps: \d+, (?:Sampler|Schedule type|CFG scale|Seed)|\"sui_image_params\"", "Stable Diffusion"),
    (r"(?i)\"(?:class_)?type\": *\"[^\"]*(?:Sampler|CLIPTextEncode|CheckpointLoader|UNETLoader)", "ComfyUI"),
    (r"(?i)\"(?:negative_?prompt|cfg_?scale|guidance_scale|sampler(?:_name)?)\" *:", ""),
    (r"\"Label\" *: *\"?1\"? *,.*\"ContentProducer\"", ""),  # the label that China requires
]
# Midjourney writes into the caption: the prompt, its options, and then this id. Other trades have job ids too.
MIDJOURNEY = regex.compile(r" --(?:ar|v|niji|s|stylize|style|chaos|profile) \S.{0,200}Job ID: [0-9a-f]{8}-[0-9a-f]{4}-")
OWN_KEYWORDS = {
    **dict.fromkeys(["invokeai_metadata", "invokeai_graph", "sd-metadata", "Dream"], "InvokeAI"),
    "fooocus_scheme": "Fooocus",
}
PROGRAMS = regex.compile(
    r"(?i)\b(?:NovelAI|Midjourney|DALL.?E|ChatGPT|Adobe Firefly|Stable Diffusion|Ideogram|Draw Things|ComfyUI)\b"
)


class Mark(NamedTuple):
    wholly: bool
    tool: str
    evidence: str


class GeneratedCheck(Check):
    name, title = "generated", "AI label"
    question = "Does the file say that a generator made or changed it?"
    strength = 90

    def run(self, context: Context) -> Finding:
        marks = [*_in_credentials(context), *_in_xmp(context), *_in_texts(context)]
        if not marks and (context.has_unreadable_credentials or context.has_remote_credentials):
            return self.unchecked("We could not read its Content Credentials, where such a label would be.")
        if not marks:
            finding = self.clear(
                "The file has no AI label. We do not judge pixels, so the picture may still be generated.",
                "Social networks and screenshots strip such labels, and many generators write none.",
            )
            return replace(finding, brief="No AI label in the file; we do not judge pixels.")
        did = "made this picture" if any(mark.wholly for mark in marks) else "changed this picture, or made part of it"
        tool = next((f" ({mark.tool})" for mark in marks if mark.tool), "")
        return self.warning(
            f"The file says that an AI generator{tool} {did}.",
            *dict.fromkeys(mark.evidence for mark in marks),
            step=Step("Does the post admit that the picture is generated? If not, ask its author for the original."),
        )


def _is_generative(source_type: str) -> bool:
    return _term(source_type).lower() in map(str.lower, [WHOLLY, *PARTLY])


def _term(source_type: str) -> str:
    return source_type.strip().rpartition("/")[2]


def _in_credentials(context: Context) -> Iterator[Mark]:
    for action in context.credentials.actions if context.credentials else []:
        if _is_generative(action.source_type):
            term = _term(action.source_type)
            yield Mark(
                term == WHOLLY and action.is_whole,
                action.tool,
                f"Its Content Credentials give the source type “{term}”.",
            )


def _in_xmp(context: Context) -> Iterator[Mark]:
    """The picture's own properties, and not those of a file that went into it."""
    xmp = context.file.xmp
    for source_type in *xmp.get("DigitalSourceType", []), *xmp.get("DigitalSourceFileType", []):
        if _is_generative(term := _term(source_type)):
            yield Mark(term == WHOLLY, "", f"Its XMP metadata gives the source type “{term}”.")
    for system in map(one_line, xmp.get("AISystemUsed", [])):
        if not NO_SYSTEM.fullmatch(system):
            yield Mark(False, system, f"Its XMP metadata says that the AI system “{system}” was used.")
    if "Made with Google AI" in xmp.get("Credit", []):
        yield Mark(True, "Google AI", "Its XMP metadata gives the credit “Made with Google AI”.")


def _in_texts(context: Context) -> Iterator[Mark]:
    header, xmp = context.post.photo.header, context.file.xmp
    if program := PROGRAMS.search(" ".join([context.file.software, *xmp.get("CreatorTool", [])])):
        yield Mark(True, program[0], f"It names {program[0]} as its software.")
    for keyword in sorted(header.texts.keys() & OWN_KEYWORDS.keys()):
        yield Mark(True, OWN_KEYWORDS[keyword], f"It holds a generator's settings, under “{keyword}”.")
    captions = header.texts.get("Description"), header.exif.get(Tag.ImageDescription), *xmp.get("description", [])
    if any(MIDJOURNEY.search(_ascii(caption)) for caption in captions):
        yield Mark(True, "Midjourney", "Its caption is a prompt, with Midjourney's options and job id.")
    settings = "\n".join(map(_ascii, _settings(context)))
    for pattern, tool in TRACES:
        if found := regex.search(pattern, settings):
            yield Mark(True, tool, f"It holds a generator's settings: “{one_line(found[0])}”.")


def _settings(context: Context) -> Iterator[object]:
    """The fields in which generators keep theirs. A caption may quote such words, and is not among them."""
    header, xmp = context.post.photo.header, context.file.xmp
    yield from (value for keyword, value in header.texts.items() if str(keyword).lower() in SETTINGS_KEYWORDS)
    yield from (*xmp.get("UserComment", []), *xmp.get("AIGC", []), header.exif.get(Tag.UserComment))
    # In a WebP, ComfyUI takes over other EXIF fields, and names what each holds.
    yield from (value for value in header.exif.values() if regex.match(r"(?i)(?:prompt|workflow): ?\{", _ascii(value)))


def _ascii(value: object) -> str:
    """That is all that matters here, and but for the zeros it is the same in each of EXIF's encodings."""
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).replace("\0", "")
