"""Does the file say that a generator made or changed the picture?"""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import regex

from postlens.checks.check import Check
from postlens.checks.context import Context
from postlens.checks.finding import Finding, Step
from postlens.photos.metadata import one_line

# IPTC's digital source types.
WHOLLY = "trainedAlgorithmicMedia"
PARTLY = ("compositeWithTrainedAlgorithmicMedia", "compositedWithTrainedAlgorithmicMedia", "compositeSynthetic")
# Sought in the file's bytes, since programs write XMP that no parser accepts.
SOURCE_TYPE = regex.compile(rb"""DigitalSource(?:File)?Type(?: rdf:resource)?\s*(?:=\s*["']|>)\s*([\w:/.]+)""")
# What generators leave behind in a text of the file, and the name of the one that does.
TRACES = [
    (r"Steps: \d+, (?:Sampler|Schedule type|CFG scale|Seed)|\"sui_image_params\"", "Stable Diffusion"),
    (r"(?i)\"(?:class_)?type\": *\"[^\"]*(?:Sampler|CLIPTextEncode|CheckpointLoader|UNETLoader)", "ComfyUI"),
    (r"Job ID: [0-9a-f]{8}-[0-9a-f]{4}-", "Midjourney"),
    (r"(?m)^Made with Google AI$", "Google AI"),
    (r"(?i)\"(?:negative_?prompt|cfg_?scale|guidance_scale|sampler(?:_name)?)\" *:", ""),
    (r"\"Label\" *: *\"?1\"? *,.*\"ContentProducer\"", ""),  # the label that China requires
]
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
            return self.clear(
                "The file has no label from an AI generator, which proves nothing.",
                "Social networks and screenshots strip such labels, and many generators write none.",
                "We read the file's labels, and do not judge its pixels.",
            )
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
    photo = context.post.photo
    for found in SOURCE_TYPE.findall(photo.header.xmp) or SOURCE_TYPE.findall(photo.read_bytes()):
        if _is_generative(term := _term(found.decode())):
            yield Mark(term == WHOLLY, "", f"Its XMP metadata gives the source type “{term}”.")
    for system in map(one_line, context.file.xmp.get("AISystemUsed", [])):
        yield Mark(False, system, f"Its XMP metadata says that the AI system “{system}” was used.")


def _in_texts(context: Context) -> Iterator[Mark]:
    header, xmp = context.post.photo.header, context.file.xmp
    if program := PROGRAMS.search(" ".join([context.file.software, *xmp.get("CreatorTool", [])])):
        yield Mark(True, program[0], f"It names {program[0]} as its software.")
    for keyword in sorted(header.texts.keys() & OWN_KEYWORDS.keys()):
        yield Mark(True, OWN_KEYWORDS[keyword], f"It holds a generator's settings, under “{keyword}”.")
    places = {"a text": header.texts.values(), "its EXIF": header.exif.values(), "its XMP": chain(*xmp.values())}
    for place, values in places.items():
        text = "\n".join(map(_ascii, values))
        for pattern, tool in TRACES:
            if found := regex.search(pattern, text):
                yield Mark(True, tool, f"The file has a generator's own words in {place}: “{one_line(found[0])}”.")


def _ascii(value: object) -> str:
    """That is all that matters here, and but for the zeros it is the same in each of EXIF's encodings."""
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).replace("\0", "")
