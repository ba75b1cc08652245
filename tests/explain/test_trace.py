from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.special import expit

from postlens import Detector
from postlens.detectors.checkpoint import Checkpoint
from postlens.detectors.diagrams.block import arrows
from postlens.detectors.registry import build_model
from postlens.experiments.costs import costs
from postlens.experiments.results import read_results
from postlens.explain.trace import gate_sweep, saved_once_and_twice, trace_of
from postlens.render.views.diagram import diagram, outline
from postlens.training.recipe import load_recipe
from tests.variants import ALL, VARIANTS

SHIPPED = {
    name: build_model(Checkpoint.open(name).config).diagram()
    for name in ("bsean-reddit", "mfffnd-reddit", "bsean-plus")
}


def test_the_arrows_of_mfffnd_are_those_of_its_network():
    assert {(each.start.title, each.end.title) for each in arrows(SHIPPED["mfffnd-reddit"])} == {
        *(("Photo", "DCT"), ("Photo", "ResNet"), ("Photo", "Caption"), ("Text", "BERT"), ("Caption", "BERT")),
        *(("DCT", "Co-attention 1"), ("ResNet", "Co-attention 1"), ("BERT", "Consis\xadtency")),
        *(("Co-attention 1", "Co-attention 2"), ("BERT", "Co-attention 2")),
        *(("Co-attention 2", "Verdict"), ("Consis\xadtency", "Verdict")),
    }


@pytest.mark.parametrize(
    "block", [block for blocks in SHIPPED.values() for block in blocks], ids=lambda each: each.title
)
def test_a_block_has_two_sentences_its_code_equations_that_typeset_and_a_cost_for_its_ablation(block):
    assert (block.about.count(". "), block.code is not None) == (1, True)
    assert all(outline(line)[1][2] > 300 for line in block.equations)
    assert bool(list(costs(block.ablation, read_results()))) == bool(block.ablation)


def test_a_cost_is_the_stored_claim_where_there_is_one():
    results = read_results()
    [claim] = (each for each in results["claims"] if (each["data"], each["claim"]) == ("Weibo (MFAN)", "SIE helps"))
    assert dict(costs("bsean-without-sie", results))["Weibo (MFAN)"].startswith(claim["evidence"])


@pytest.mark.parametrize(("architecture", "variant"), ALL)
def test_a_variant_is_not_drawn_as_the_whole_model(recipes, architecture, variant):
    changes = [f"network.{name}={value}" for name, value in VARIANTS[architecture][variant].items()]
    titles = [block.title for block in build_model(load_recipe(recipes[architecture], changes)).diagram()]
    assert ("Network" in titles) == (variant != "whole")


def test_the_diagram_holds_the_posts_own_values_and_keeps_its_text_as_text(detector, post):
    post = replace(post, text="<b>hoax</b> storm")
    html, prediction = diagram(detector, post, {}), detector.predict(post)
    shown = [
        f"{prediction.logit:+.2f}",
        *(f"{each:.2f}" for each in prediction.signals.values() if isinstance(each, float)),
    ]
    assert all(f"<b>{value}</b>" in html for value in shown)
    assert "<b>hoax" not in html


@pytest.mark.parametrize("architecture", ["bsean", "bsean-plus"])
def test_the_gate_knob_starts_at_the_verdict_and_a_fixed_gate_gives_the_networks_own_answer(
    tiny_checkpoints, architecture, post, monkeypatch
):
    detector = Detector.from_pretrained(tiny_checkpoints[architecture])
    trace, prediction = trace_of(detector, replace(post, text="report city today"))
    [knob] = (block.knob for block in detector.model.diagram() if block.knob)
    sweep = gate_sweep(detector, trace, prediction, knob)

    def score(gates):
        return expit(sweep.closed[sweep.own] + np.dot(sweep.slopes, gates))

    assert score([curve[sweep.own] for curve in sweep.gates]) == pytest.approx(prediction.p_fake, abs=1e-4)
    assert sweep.verdicts[sweep.mismatched[sweep.own]][round(200 * prediction.p_fake)] == prediction.headline
    gated = getattr(detector.model.network, "sdc", detector.model.network)
    monkeypatch.setattr(gated, "gates", lambda _: torch.tensor([[0.1, 0.9]]))
    assert score([0.1, 0.9]) == pytest.approx(detector.predict(trace.post).p_fake, abs=1e-4) != prediction.p_fake


def test_an_earlier_save_knocks_teeth_out_of_the_histogram(tiny_checkpoints, post):
    saves = saved_once_and_twice(Detector.from_pretrained(tiny_checkpoints["mfffnd"]), post, 30, 90)
    once, twice = (np.count_nonzero(next(iter(save.histograms[0].heights.values()))) for save in saves)
    assert twice < 0.7 * once
    assert {save.prediction.signals["caption"] for save in saves} == {post.caption}
