from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from postlens.detectors.model import Model


@dataclass
class Config:
    word_width: int = 768
    region_width: int = 768
    width: int = 32


class Output(NamedTuple):
    logits: Tensor
    agreement: Tensor


class Network(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.text = nn.Linear(config.word_width, config.width)
        self.image = nn.Linear(config.region_width, config.width)
        self.classifier = nn.Linear(2 * config.width, 2)

    def forward(self, features: dict[str, Tensor]) -> Output:
        mask = features["word_mask"][..., None]
        text = (self.text(features["words"]).relu() * mask).sum(dim=1) / mask.sum(dim=1)
        image = self.image(features["regions"]).relu().mean(dim=1)
        return Output(self.classifier(torch.cat([text, image], dim=1)), F.cosine_similarity(text, image))

    def loss(self, output: Output, targets: dict[str, Tensor]) -> Tensor:
        return F.cross_entropy(output.logits, targets["label"])


class Averager(Model):
    title = "Averager"
    config_class = Config
    network_class = Network

    def signals(self, output: Output) -> dict[str, Tensor]:
        return {"agreement": output.agreement}
