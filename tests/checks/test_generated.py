import pytest
from PIL import Image

from tests.made_up import encoded, picture, with_texts, with_xmp
from tests.signing import SOURCE_TYPES, signed

IMAGE = picture(0)
JPEG = encoded(IMAGE, "JPEG")
SETTINGS = "a duck\nNegative prompt: dull\nSteps: 15, Sampler: Euler, CFG scale: 5"
JOB = "Job ID: 9b1e44d0-52aa-4c07-8e31-77d2c0a1f6b3"
GENERATED = f"<x:DigitalSourceType>{SOURCE_TYPES}trainedAlgorithmicMedia</x:DigitalSourceType>"


def with_comment(comment):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9286] = b"UNICODE\0" + comment.encode("utf-16-be")
    return encoded(IMAGE, "WEBP", exif=exif)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: signed(JPEG, "trainedAlgorithmicMedia"), "(Painter) made this picture"),
        (lambda: signed(JPEG, "compositeWithTrainedAlgorithmicMedia"), "changed this picture"),
        (lambda: with_xmp(IMAGE, GENERATED.replace("trainedA", "TrainedA")), "made this"),
        (lambda: signed(JPEG, ingredient=signed(JPEG, "trainedAlgorithmicMedia")), "made this picture"),
        (
            lambda: signed(JPEG, ingredient=signed(JPEG, "trainedAlgorithmicMedia"), relationship="componentOf"),
            "or made part of it",
        ),
        *(
            (lambda each=each: with_xmp(IMAGE, GENERATED, each), "made this")
            for each in ("JPEG", "PNG", "WEBP", "AVIF")
        ),
        (lambda: with_xmp(IMAGE, f'<x:DigitalSourceType rdf:resource="{SOURCE_TYPES}compositeSynthetic"/>'), "changed"),
        (lambda: with_texts(IMAGE, {"parameters": SETTINGS}, zip=True), "(Stable Diffusion) made"),
        (lambda: with_texts(IMAGE, {"prompt": '{"3": {"class_type": "KSampler"}}'}), "(ComfyUI) made"),
        (lambda: with_texts(IMAGE, {"Software": "NovelAI"}), "(NovelAI) made"),
        (lambda: encoded(IMAGE, "JPEG", comment=SETTINGS), "(Stable Diffusion) made"),
        (lambda: with_xmp(IMAGE, f"<x:Title>A & B</x:Title>{GENERATED}"), "made this"),
        (lambda: with_xmp(IMAGE, "<x:Credit>Made with Google AI</x:Credit>"), "(Google AI) made"),
        (lambda: with_texts(IMAGE, {"AIGC": '{"Label":"1","ContentProducer":"a"}'}), "made this"),
        (lambda: with_comment(SETTINGS), "(Stable Diffusion) made"),
        (lambda: with_texts(IMAGE, {"Description": f"a duck --ar 4:3 --v 7 {JOB}"}), "(Midjourney) made"),
        (lambda: with_xmp(IMAGE, "<x:AISystemUsed>Nova Canvas</x:AISystemUsed>"), "(Nova Canvas) changed"),
    ],
)
def test_a_generators_label_is_a_warning(finding, make, words):
    result = finding("generated", make())
    assert (result.status, words in result.text) == ("warning", True)


@pytest.mark.parametrize(
    "make",
    [
        lambda: JPEG,
        lambda: signed(JPEG),
        lambda: with_xmp(IMAGE, f"<x:DigitalSourceType>{SOURCE_TYPES}algorithmicMedia</x:DigitalSourceType>"),
        lambda: with_xmp(IMAGE, "<x:description>Midjourney's founder on trainedAlgorithmicMedia</x:description>"),
        lambda: with_texts(IMAGE, {"parameters": "exposure 1/250", "Software": "Adobe Photoshop", "prompt": "$ ls"}),
        lambda: with_xmp(IMAGE, "<broken"),
        lambda: JPEG + GENERATED.encode(),
        lambda: with_xmp(IMAGE, f"<x:Pantry><rdf:Description>{GENERATED}</rdf:Description></x:Pantry>"),
        lambda: with_texts(IMAGE, {"Description": f"Bridge survey. {JOB}"}),
        lambda: with_xmp(IMAGE, f"<x:description>A screen that shows {SETTINGS}</x:description>"),
        *(
            lambda each=each: with_xmp(IMAGE, f"<x:AISystemUsed>{each}</x:AISystemUsed>")
            for each in ("None", "n/a", "-")
        ),
    ],
)
def test_no_label_is_no_warning_and_says_that_pixels_are_not_judged(finding, make):
    result = finding("generated", make())
    assert (result.status, "may still be generated" in result.text) == ("clear", True)


def test_of_the_real_files_exactly_the_generated_get_a_warning(finding, real_data):
    files = [path for folder in ("provenance", "photos") for path in (real_data / folder).glob("*.*g")]
    warned = [path.name for path in files if finding("generated", path).status == "warning"]
    makers = "Firefly", "flux", "mj-", "samsung", "automatic1111", "invokeai", "novelai", "sdxl"
    assert warned == [path.name for path in files if path.name.startswith(makers)]
    assert len(warned) == 9
