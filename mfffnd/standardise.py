import torch
from torch import Tensor, nn


class Standardise(nn.Module):
    """Subtract the training data's mean and divide by its spread. Until it has seen data it changes nothing."""

    count: Tensor
    mean: Tensor
    variance: Tensor

    def __init__(self, *shape: int, least_spread: float) -> None:
        super().__init__()
        self.least_spread = least_spread
        self.register_buffer("count", torch.tensor(0))
        self.register_buffer("mean", torch.zeros(shape))
        self.register_buffer("variance", torch.ones(shape))

    @torch.no_grad()
    def observe(self, batch: Tensor) -> None:
        self.count += len(batch)
        share, shift = len(batch) / self.count, batch.mean(dim=0) - self.mean
        self.variance.copy_((1 - share) * (self.variance + share * shift**2) + share * batch.var(dim=0, correction=0))
        self.mean += share * shift

    def forward(self, values: Tensor) -> Tensor:
        return (values - self.mean) / self.variance.sqrt().clamp_min(self.least_spread)
