"""The networks that read the spectra (Sec. 3.2.2, Fig. 3). Each maps (batch, 64, 250) to (batch, tokens, width)."""

import torch
from torch import Tensor, nn

from .dct import FREQUENCIES, SAMPLES

TOKENS = SAMPLES // 2**4


def convolution(inputs: int, outputs: int, size: int) -> nn.Sequential:
    layer = nn.Conv1d(inputs, outputs, size, padding=size // 2)
    nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")  # The default would fade out over seven layers.
    return nn.Sequential(layer, nn.ReLU())


class Inception(nn.Module):
    """Four branches with different fields of view, joined along the channels."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        each = channels // 4
        self.branches = nn.ModuleList(
            [
                convolution(channels, each, 1),
                convolution(channels, each, 1) + convolution(each, each, 3),
                convolution(channels, each, 1) + convolution(each, each, 3) + convolution(each, each, 3),
                nn.Sequential(nn.MaxPool1d(3, stride=1, padding=1)) + convolution(channels, each, 1),
            ]
        )

    def forward(self, signal: Tensor) -> Tensor:
        return torch.cat([branch(signal) for branch in self.branches], dim=1)


class DCTCNN(nn.Module):
    """VGG-like stages, Inception (the "s" of DCT-CNNs), then pool, convolution and FC.

    The 64 frequencies are the channels, and a token is one stretch of their spectra.
    """

    def __init__(self, width: int, inception: bool) -> None:
        super().__init__()
        self.stages = nn.Sequential(
            *(convolution(*sizes, 3).append(nn.MaxPool1d(2)) for sizes in [(FREQUENCIES, 32), (32, 64), (64, 128)]),
            Inception(128) if inception else nn.Identity(),
            nn.MaxPool1d(2),
            convolution(128, 128, 1),
        )
        self.project = nn.Linear(128, width)
        # Where a peak lies tells the quantisation step, and attention alone is blind to order.
        self.position = nn.Parameter(0.02 * torch.randn(TOKENS, width))

    def forward(self, spectra: Tensor) -> Tensor:
        return (self.project(self.stages(spectra).mT) + self.position).relu()


class DCTLinear(nn.Module):
    """The "-f" variant: one fully connected layer, and a token for each frequency."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Linear(SAMPLES, width)

    def forward(self, spectra: Tensor) -> Tensor:
        return self.project(spectra).relu()
