"""Dual Adversarial Learning (Sec. 3.4)."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .config import BSEANConfig


class Guesses(NamedTuple):
    event: Tensor  # (batch, events)
    modality: Tensor  # (2 * batch, 2): every text, then every image


def reverse_gradient(features: Tensor) -> Tensor:
    """The identity on the way forward, a change of sign on the way back."""
    return 2 * features.detach() - features


def discriminator(inputs: int, hidden: int, classes: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, classes))


class DAL(nn.Module):
    """Two discriminators learn to name the event and the modality, while the features learn to hide both."""

    def __init__(self, config: BSEANConfig) -> None:
        super().__init__()
        self.config = config
        self.event = discriminator(2 * config.width, config.width // 4, config.events)
        self.modality = discriminator(config.width, config.width // 4, 2)

    def forward(self, fused: Tensor, text: Tensor, image: Tensor) -> Guesses:
        return Guesses(self.event(reverse_gradient(fused)), self.modality(reverse_gradient(torch.cat([text, image]))))

    def loss(self, guesses: Guesses, events: Tensor) -> Tensor:
        """The last two terms of Eq. 16. Their weights are positive, as the reversal already supplies the minus."""
        modalities = torch.arange(2, device=events.device).repeat_interleave(len(events))
        event_loss = F.cross_entropy(guesses.event, events)
        modality_loss = F.cross_entropy(guesses.modality, modalities)
        return self.config.lambda_event * event_loss + self.config.lambda_modality * modality_loss
