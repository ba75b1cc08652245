"""Semantic Deviation Calibration (Sec. 3.3.2)."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .standardise import BatchStandardise


class Gated(NamedTuple):
    fused: Tensor  # (batch, 2 * width)
    deviation: Tensor  # (batch,), from 0 to 2
    gate_text: Tensor  # (batch,)
    gate_image: Tensor  # (batch,)


class SDC(nn.Module):
    """Weigh each modality by how far text and image disagree (Eq. 11-13), or by a constant (Sec. 4.6)."""

    def __init__(self, fixed_gate: float | None = None) -> None:
        super().__init__()
        # Deviations lie close together, so without this a slope only opens or closes a gate for every post alike.
        self.standardise = BatchStandardise()
        self.to_logits = nn.Linear(1, 2)
        # Flat at the start, so that any slope in the gates was learned and is no accident of the seed.
        nn.init.zeros_(self.to_logits.weight)
        nn.init.constant_(self.to_logits.bias, torch.tensor(fixed_gate or 0.5).logit(eps=1e-6).item())
        self.to_logits.requires_grad_(fixed_gate is None)

    def gates(self, deviation: Tensor) -> Tensor:
        """Eq. 12: (batch,) to (batch, 2), the text's gate first."""
        return self.to_logits(self.standardise(deviation)[:, None]).sigmoid()

    def forward(self, text: Tensor, image: Tensor) -> Gated:
        """Both inputs are pooled: (batch, width)."""
        deviation = 1 - F.cosine_similarity(text, image)
        gate_text, gate_image = self.gates(deviation).unbind(dim=1)
        fused = torch.cat([gate_text[:, None] * text, gate_image[:, None] * image], dim=1)
        return Gated(fused, deviation, gate_text, gate_image)
