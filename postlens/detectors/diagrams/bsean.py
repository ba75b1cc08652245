"""BSEAN's diagram."""

from typing import Any

import torch
from torch import Tensor

from bsean.bmmn import BMMN
from bsean.dal import DAL
from bsean.sdc import SDC, Gated
from bsean.sie import SIE
from bsean.text_cnn import TextCNN
from postlens.detectors.diagrams import common
from postlens.detectors.diagrams.block import Bars, Block, Picture, Trace

TEXT, PHOTO, BOTH = range(1), range(1, 2), range(2)  # the diagram's swim lanes


def blocks(model: Any) -> list[Block]:
    family = common.family_of(model.text.backbone, "A text model")
    return [
        common.text_block(TEXT),
        common.photo_block(PHOTO),
        common.words_block(
            model,
            TEXT,
            name=f"{family} and a Text-CNN read the text",
            about=f"{family} cuts the text into tokens, and turns each into a list of numbers for its meaning. "
            "A small trained network, the Text-CNN, then looks at three to five tokens at a time for telling phrases.",
            equations=[
                r"T = \mathrm{TextCNN}\left(\sum_{l=1}^{4} H_l,\ \sum_{l=5}^{8} H_l,\ \sum_{l=9}^{12} H_l\right)"
            ],
            source="Eq. 1 to 3",
            code=TextCNN,
            ablation="bsean-image-only",
        ),
        common.regions_block(
            model,
            PHOTO,
            equations=[r"V = W\,\mathrm{Backbone}(\mathrm{photo}) + b"],
            source="Sec. 3.1.2",
            ablation="bsean-text-only",
        ),
        Block(
            "BMMN",
            "Bidirectional Modality Mapping Network (BMMN)",
            2,
            BOTH,
            "Words and regions are different kinds of numbers, so each word is rebuilt from the regions, and each "
            "region from the words. In training it must also find the way back, like a translation that is checked by "
            "translating it back.",
            lambda trace: trace.model.attention(trace.output)[:1],
            [
                r"T_v = \mathrm{Norm}\left(\tanh\left(\frac{Q_T K_V^\top}{\sqrt{d}}\right) V_V\right)"
                r",\quad V_t\ \mathrm{likewise}",
                r"L = \lambda_{vt}\,\Vert T - \hat{T}\Vert^2"
                r"+ \lambda_{tv}\,(\Vert V - \hat{V}\Vert^2 + \mathrm{gap}) - \lambda_h H",
            ],
            "Eq. 4 to 6",
            BMMN,
            "bsean-without-bmmn",
        ),
        Block(
            "SIE",
            "Semantic Interaction Enhancement (SIE)",
            3,
            BOTH,
            "First each word looks at the other words, and each region at the other regions. "
            "Then the two sides look at each other, so that each can take in what the other says.",
            lambda trace: trace.model.attention(trace.output)[1:],
            [
                r"\mathrm{Att}(X, Y) = \mathrm{softmax}\left(\frac{Q_X K_Y^\top}{\sqrt{d}}\right) V_Y",
                r"B(X, Y) = \mathrm{Norm}(Z + \mathrm{FFN}(Z)), \quad Z = \mathrm{Norm}(X + \mathrm{Att}(X, Y))",
                r"T' = B([T; T_v],\ [T; T_v]), \quad V' = B([V; V_t],\ [V; V_t])",
                r"T^* = B(T', V'), \quad V^* = B(V', T')",
            ],
            "Eq. 7 to 10",
            SIE,
            "bsean-without-sie",
        ),
        Block(
            "SDC",
            "Semantic Deviation Calibration (SDC): the gates",
            4,
            BOTH,
            "The deviation is how far apart the text and the photo have ended up, and it sets two gates for how much "
            "of each is let through. The paper expects both to close as deviation rises, but nothing in training asks "
            "for that.",
            lambda trace: gate_bars(trace.output.gated),
            [
                r"\delta = 1 - \cos(\bar{T}^*, \bar{V}^*)",
                r"g_t = \sigma(w_t\,\delta + b_t), \quad g_v = \sigma(w_v\,\delta + b_v)",
                r"F = [\,g_t\,\bar{T}^*;\ g_v\,\bar{V}^*]",
            ],
            "Eq. 11 to 13",
            SDC,
            "bsean-without-sdc",
            gated_logit,
        ),
        common.verdict_block(5, TEXT, r"\mathrm{logit} = W F + c", source="Eq. 14, and our calibration"),
        Block(
            "DAL",
            "Dual Adversarial Learning (DAL)",
            5,
            PHOTO,
            "In training, one adversary tries to name the post's event, and another to tell its text's numbers from "
            "its photo's. The rest of the network is rewarded for fooling both, so as not to lean on one topic.",
            guesses,
            [r"L = L_\mathrm{fake} - \lambda\,L_\mathrm{event} - \gamma\,L_\mathrm{modality}"],
            "Eq. 16",
            DAL,
            "bsean-without-dal",
        ),
    ]


def gate_bars(gated: Gated) -> list[Picture]:
    values = {
        "Deviation": float(gated.deviation),
        "Text gate": float(gated.gate_text),
        "Image gate": float(gated.gate_image),
    }
    return [Bars(values, (0, max(1, values["Deviation"])), "")]


def gated_logit(trace: Trace, deviations: Tensor, gates: Tensor) -> Tensor:
    gated = trace.output.gated
    sides = gated.fused.view(2, -1) / torch.stack([gated.gate_text, gated.gate_image]).clamp_min(1e-30)
    return trace.model.network.classifier((gates[..., None] * sides).flatten(1)).diff()[:, 0]


def guesses(trace: Trace) -> list[Picture]:
    events, sides = trace.output.guesses.event[0].softmax(dim=0), trace.output.guesses.modality.softmax(dim=1)
    likeliest = events.topk(min(len(events), 5))
    return [
        Bars(
            {"Right on text": float(sides[0, 0]), "Right on photo": float(sides[1, 1])},
            (0, 1),
            "The chance that one adversary gives the right answer, for each side's numbers. At 50% it is fooled.",
            "{:.0%}",
        ),
        Bars(
            {
                f"Event {index + 1}": probability
                for probability, index in zip(*(column.tolist() for column in likeliest), strict=True)
            },
            (0, 1),
            f"The other's best guesses among the {len(events)} events, or clusters of topics, that it trained on. "
            f"At {1 / len(events):.0%} each it has no idea. Neither guess enters the verdict.",
            "{:.0%}",
        ),
    ]
