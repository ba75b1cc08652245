"""Toy detectors whose true explanation is known."""

from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from PIL import Image
from scipy.ndimage import center_of_mass
from torch import nn

from postlens import Detector, Post
from postlens.detectors.abstention import AbstentionRules
from postlens.detectors.checkpoint import Checkpoint
from postlens.detectors.config import Calibration
from postlens.detectors.model import Model
from postlens.explain.attribution import Completeness
from postlens.explain.explanation import explain
from postlens.explain.faithfulness import check_by_deletion
from postlens.explain.methods import method_names
from postlens.render.plots.heatmaps import attention_strengths, overlay, region_strengths
from postlens.render.views.evidence import attention_remark, evidence, shares
from tests.made_up import rotated_by_exif

TEXT = "RT @x: 😀 storm &amp; 地震 http://t.co/shark shark city today people"


class Dictionary(nn.Module):
    """A text backbone with no context: a token's vector is 1 if it is "shark"."""

    def __init__(self, shark):
        super().__init__()
        self.table = nn.Embedding.from_pretrained((torch.arange(500) == shark).float()[:, None])

    def get_input_embeddings(self):
        return self.table

    def forward(self, inputs_embeds, **_):
        return SimpleNamespace(hidden_states=[None, inputs_embeds])


class Brightness(nn.Conv2d):
    """An image backbone with no context: a region's vector is its mean brightness."""

    def __init__(self):
        super().__init__(3, 1, kernel_size=32, stride=32, bias=False)
        self.requires_grad_(False).weight.fill_(1 / (3 * 32 * 32))
        self.pretrained_cfg = {"mean": [0.5] * 3, "std": [0.5] * 3}

    forward_features = nn.Conv2d.forward


@dataclass
class ToyConfig:
    word: float = 0
    corner: float = 0


class ToyNetwork(nn.Linear):
    """Reads one word, and the top right of a grid of four by four regions."""

    def __init__(self, config):
        super().__init__(2, 2, bias=False)
        self.requires_grad_(False).weight.copy_(torch.tensor([[0, 0], [config.word, config.corner]]))

    def forward(self, features):
        shark = (features["words"][..., 0] * features["word_mask"]).sum(dim=1)
        return SimpleNamespace(logits=super().forward(torch.stack([shark, features["regions"][:, 3, 0]], dim=1)))


class Toy(Model):
    title, config_class, network_class = "Toy", ToyConfig, ToyNetwork

    def __init__(self, spec):
        super().__init__(spec)
        self.text.module, self.image.module = Dictionary(self.text.read("shark").ids[1]), Brightness()


@pytest.fixture
def toy(tiny_checkpoints, monkeypatch):
    monkeypatch.setattr(Checkpoint, "load_model", lambda checkpoint, _: Toy(checkpoint.config))
    monkeypatch.setattr(Checkpoint, "neutral_rows", {})

    def toy(temperature=1, **network):
        checkpoint = Checkpoint.open(tiny_checkpoints["bsean"])
        config = checkpoint.config.model_copy(
            update={
                "network": network,
                "calibration": Calibration(temperature=temperature),
                "unsure": AbstentionRules(),
            }
        )
        return Detector(replace(checkpoint, config=config))

    return toy


@pytest.fixture
def post():
    """Wide, stored on its side, dark but for its top right corner."""
    upright = Image.new("RGB", (640, 160), (90, 90, 90))
    upright.paste("white", (480, 0, 640, 40))
    return Post(TEXT, rotated_by_exif(upright))


@pytest.mark.parametrize("method", method_names())
@pytest.mark.parametrize("weight", [2, -2])
def test_the_map_lands_on_the_one_word_that_is_read(toy, post, method, weight):
    explanation = explain(toy(word=weight), post, method)
    [pushing] = [word for word in explanation.words if word.score]
    assert (pushing.start, pushing.end) == (TEXT.rindex("shark"), TEXT.rindex("shark") + 5)
    assert pushing.score == pytest.approx(weight, abs=1e-4)
    assert explanation.shares == pytest.approx({"text": weight, "image": 0}, abs=1e-4)
    assert explanation.p_blank == pytest.approx(0.5, abs=1e-4)


@pytest.mark.parametrize("method", method_names())
def test_the_map_lands_on_the_one_corner_of_a_wide_rotated_image(toy, post, method):
    regions = explain(toy(corner=0.1), post, method).regions.numpy()
    assert np.abs(regions).argmax() == 3
    assert regions[0, 3] > 0
    painted = np.asarray(overlay(regions / regions.max(), post.photo.upright().size))[..., 3]
    row, column = center_of_mass(painted)
    assert row < 40
    assert column >= 480


def test_deletion_tells_a_true_explanation_from_a_false_one(toy, post):
    detector = toy(word=2, corner=3)
    true = explain(detector, post)
    negated = [replace(word, score=-word.score) for word in true.words]
    false = replace(true, regions=-true.regions, score_words=lambda: (true.phrases, negated))
    good, bad = check_by_deletion(detector, true), check_by_deletion(detector, false)
    assert good["words"].ranked == pytest.approx([2] * 4, abs=1e-4)
    for part in "words", "replaced_words", "regions":
        assert good[part].advantage > 0 >= bad[part].advantage - 1e-3


def test_a_function_words_score_goes_to_its_phrase_and_no_sum_changes(toy, post):
    detector = toy(word=2)
    detector.model.text.module = Dictionary(detector.model.text.read("the").ids[1])
    explanation = explain(detector, replace(post, text="storm over the city today, people"))
    assert [word.score for word in explanation.words] == pytest.approx([0, 0, 0, 1, 1, 0, 0], abs=1e-4)
    assert [(each.text, round(each.score, 3)) for each in explanation.phrases][1] == ("over the city today,", 2)


def test_a_faint_or_even_map_stays_pale_and_says_so_where_a_strong_one_does_not(toy, post):
    faint, strong = (explain(toy(corner=weight), post) for weight in (0.02, 6))
    even = replace(strong, regions=torch.ones(4, 4))
    opacities = [np.asarray(overlay(each.regions.numpy(), (40, 40)))[..., 3].max() for each in (faint, even, strong)]
    assert max(opacities[:2]) < 15 < 150 < opacities[2]
    assert ["No region stands out" in evidence(each) for each in (faint, even, strong)] == [True, True, False]


@pytest.mark.parametrize("signed", [False, True])
def test_even_attention_is_not_painted(signed):
    even, peaked = np.full((4, 4), 0.6), np.eye(4) * 0.9
    assert np.abs(attention_strengths(np.array([even, peaked]), signed)).max(axis=(1, 2)).round(2).tolist() in (
        [0, 1],
        [0, 0.68],
    )


@pytest.mark.parametrize(("error", "unreliable"), [(0.1, False), (0.5, True)])
def test_a_large_completeness_error_calls_the_map_unreliable(toy, post, error, unreliable):
    explanation = replace(explain(toy(word=2), post), completeness=Completeness(-1.0, error))
    assert ("This map is unreliable" in evidence(explanation)) == unreliable


@pytest.mark.parametrize(
    ("weights", "remark"),
    [
        (torch.eye(4), ""),
        (torch.full((4, 4), 0.25) + 0.001 * torch.eye(4), "points at nothing."),
        (torch.tensor([0.7, 0.1, 0.1, 0.1])[:, None].expand(4, 4), "points at nothing."),
        (torch.tensor([0.7, 0.1, 0.1, 0.1]).expand(4, 4), "ties no word to a region."),
    ],
)
def test_an_attention_map_that_points_at_nothing_says_so(weights, remark):
    said = attention_remark(weights.unflatten(1, (2, 2)))
    assert said.endswith(remark) if remark else not said


def test_flat_calibration_changes_the_json_scale_and_leaves_the_colours_and_the_shown_scores(toy, post):
    plain, flattened = (explain(toy(temperature, word=2, corner=6), post) for temperature in (1, 80))
    assert flattened.to_dict()["shares"]["text"] == pytest.approx(2 / 80, abs=1e-5)
    torch.testing.assert_close(flattened.heatmap, plain.heatmap)
    assert 'title="+2.000"' in evidence(flattened)
    assert "No region stands out" not in evidence(flattened)
    assert shares(flattened) == shares(plain)


def test_a_region_is_never_coloured_against_its_own_sign():
    scores = np.linspace(0.01, 0.2, 16).reshape(4, 4)
    assert region_strengths(scores).min() == region_strengths(-scores).max() == 0
    assert region_strengths(scores).max() == 1
