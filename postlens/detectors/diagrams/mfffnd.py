"""MFFFND-Co's diagram."""

from dataclasses import replace
from typing import Any

from mfffnd.consistency import consistency
from mfffnd.dct_cnn import DCTCNN
from mfffnd.fusion import CoAttention
from postlens.detectors.diagrams import common
from postlens.detectors.diagrams.block import Bars, Block, Matrix, Picture, Sentence, Trace
from postlens.encoders.captioner import Captioner

ATTENTION = r"\mathrm{Att}(X, Y) = \mathrm{softmax}\left(\frac{Q_X K_Y^\top}{\sqrt{d}}\right) V_Y"


def blocks(model: Any) -> list[Block]:
    return [
        replace(
            common.photo_block(range(4)),
            about="The photo goes three ways. The backbone and the captioner see it shrunk to a square, while the "
            "frequency branch reads the file's own pixels.",
        ),
        replace(common.text_block(range(2, 3)), stage=1),
        Block(
            "Caption",
            "A caption of the photo",
            1,
            range(3, 4),
            "A separate model describes the photo in one sentence, without seeing the post's text. "
            "It can be wrong, and the detector believes it all the same.",
            lambda trace: [Sentence(trace.post.caption or "", "What the captioner sees in the photo.")],
            [r"C = \mathrm{Captioner}(\mathrm{photo})"],
            "Eq. 14",
            Captioner,
            "mfffnd-without-semantic",
            "caption",
        ),
        Block(
            "DCT",
            "The frequency branch: discrete cosine transform (DCT)",
            1,
            range(1),
            "Saving a JPEG rounds the fine patterns in each 8 by 8 block of pixels, and saving it again leaves a "
            "second set of marks. This branch counts the patterns, hoping that an edited photo was saved more often.",
            lambda trace: trace.model.histograms(trace.features),
            [
                r"h_k = \mathrm{histogram}(\mathrm{DCT}_k(\mathrm{blocks})), \quad k = 1 \ldots 64",
                r"R_F = \mathrm{CNN}(\,|\mathrm{FFT}(h)|\,)",
            ],
            "Eq. 5",
            DCTCNN,
            "mfffnd-without-frequency",
            "saves",
        ),
        common.regions_block(
            model,
            range(1, 2),
            equations=[r"R_S = \mathrm{ReLU}(W\,\mathrm{Backbone}(\mathrm{photo}))"],
            source="Eq. 4",
            ablation="mfffnd-without-space",
        ),
        common.words_block(
            model,
            range(2, 4),
            equations=[r"R_T = \mathrm{ReLU}(W\,\mathrm{BERT}(\mathrm{text}))"],
            source="Eq. 1 to 3",
            ablation="mfffnd-without-text",
            stage=2,
        ),
        Block(
            "Co-attention 1",
            "Co-attention: the regions ask the frequencies",
            2,
            range(2),
            "Each region of the photo picks out the traces of compression that seem to matter to it. "
            "What comes out describes both what the photo shows and how its file was treated.",
            frequency_attention,
            [ATTENTION, r"R' = \mathrm{Norm}(R_S + \mathrm{Att}(R_S, R_F)), \quad R_V = R' + \mathrm{FC}(R')"],
            "Eq. 6 to 11",
            CoAttention,
            "mfffnd-without-ca",
        ),
        Block(
            "Consis\N{SOFT HYPHEN}tency",  # A phone gives it little room.
            "Semantic consistency",
            3,
            range(3, 4),
            "The text and the photo's caption are compared as two sentences. "
            "If they are about different things, the photo may not belong to the text.",
            cosines,
            [r"s = \cos(\overline{\mathrm{BERT}}(\mathrm{text}),\ \overline{\mathrm{BERT}}(C))"],
            "Eq. 15, 16",
            consistency,
            "mfffnd-without-semantic",
            "caption",
        ),
        Block(
            "Co-attention 2",
            "Co-attention: the photo asks the words",
            3,
            range(3),
            "Each region now picks out the words that seem to matter to it. "
            "The regions are then averaged into one list of numbers for the whole post.",
            lambda trace: trace.model.attention(trace.output),
            [ATTENTION, r"R'' = \mathrm{Norm}(R_V + \mathrm{Att}(R_V, R_T)), \quad R = R'' + \mathrm{FC}(R'')"],
            "Eq. 12, 13",
            CoAttention,
            "mfffnd-without-ca",
        ),
        common.verdict_block(
            4, range(4), r"\mathrm{logit} = W\,[\bar{R};\ s] + c", source="Eq. 17, 18, and our calibration"
        ),
    ]


def frequency_attention(trace: Trace) -> list[Picture]:
    weights = trace.output.frequency_attention[0].T
    reading = (
        "A column for each region, and a row for each stretch of the frequencies. "
        "Green is more than an even share of a region's attention, and purple less; pale is even."
    )
    return [Matrix(weights * len(weights) - 1, reading)]


def cosines(trace: Trace) -> list[Picture]:
    usual = float(trace.model.network.scale_consistency.mean)
    reading = (
        "At 1 the two sentences would be the same to the model; what counts is the gap to the training posts' usual."
    )
    return [Bars({"This post": float(trace.output.consistency), "Usual": usual}, (0, 1), reading)]
