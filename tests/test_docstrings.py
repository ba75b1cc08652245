import inspect
import pkgutil
import re

import pytest

PUBLIC = """
    postlens:analyse postlens:analyse_many postlens:Post postlens:Photo postlens:Photo.from_image postlens:Photo.upright
    postlens:Photo.recompressed postlens:Detector postlens:Detector.from_pretrained postlens:Detector.predict
    postlens:Detector.predict_many postlens.analysis:Analysis postlens.detectors.prediction:Prediction
    postlens.explain.explanation:explain postlens.explain.explanation:Explanation
    postlens.explain.attribution:AttributionTarget
    postlens:Lookups postlens:Lookups.open postlens.checks:Citation postlens.checks:Picture
    postlens.checks:Context postlens.checks:Finding postlens.checks:Step postlens.checks:Link postlens.checks:Check.*
    postlens.detectors.model:Model postlens.detectors.model:Model.* postlens.detectors.readouts:Signal
    postlens.detectors.readouts:Attention postlens.detectors.readouts:FixedInput postlens.detectors.readouts:Histograms
    postlens.detectors.diagrams.block:Block postlens.detectors.diagrams.block:Trace
    postlens.encoders.base:Encoder.* postlens.encoders.text:TextEncoder postlens.encoders.text:CaptionEncoder
    postlens.encoders.image:ImageEncoder postlens.encoders.captioner:Captioner postlens.encoders.captioner:Captioner.*
    bsean:BSEAN bsean:BSEAN.forward bsean:BSEAN.loss bsean:BSEANConfig bsean:group_layers mfffnd:MFFFND
    mfffnd:MFFFND.forward mfffnd:MFFFND.loss mfffnd:MFFFND.fit_statistics mfffnd:MFFFNDConfig mfffnd:dct_histograms
"""


@pytest.mark.parametrize("name", PUBLIC.split())
def test_each_argument_of_a_public_name_is_documented(name):
    found = pkgutil.resolve_name(name.removesuffix(".*"))
    members = [each for key, each in vars(found).items() if inspect.isfunction(each) and key[0] != "_"]
    for each in members if name.endswith("*") else [found]:
        text = f"{each.__doc__} {each.__init__.__doc__}"
        arguments = inspect.signature(each).parameters.keys() - {"self"}
        assert [(each, argument) for argument in arguments if not re.search(f"`{argument}`|{argument}:", text)] == []
