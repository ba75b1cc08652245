"""MVAE (Khattar et al., 2019): a variational autoencoder of text and image, with a classifier on its latent code."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bsean.network import unit_scale
from bsean.tokens import masked_mean
from mfffnd.standardise import Standardise
from postlens.detectors.model import Model
from postlens.encoders.base import Features


@dataclass(frozen=True)
class MVAEConfig:
    """The sizes and the noise are those of the authors' code.

    Attributes:
        word_width: The size of the text backbone's vectors.
        region_width: The size of the image backbone's vectors.
        width: The size of each LSTM's state, and of each modality's vector. The latent code is twice as wide.
        image_hidden_width: The size of the hidden layer next to the image features, in both encoder and decoder.
        noise: The standard deviation of the noise used to sample the latent code in training.
        standardise_regions: Whether each channel of the image backbone's vectors is standardised on the training set.
    """

    word_width: int = 768
    region_width: int = 512
    width: int = 32
    image_hidden_width: int = 1024
    noise: float = 0.01
    standardise_regions: bool = False


class MVAEOutput(NamedTuple):
    logits: Tensor  # (batch, 2): real, fake
    autoencoder_loss: Tensor | None  # in training only


class LSTM(nn.LSTM):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__(inputs, width, batch_first=True)

    def train(self, mode: bool = True) -> Self:
        """Stay in training mode: cuDNN refuses the gradients for attribution in eval mode, and there is no dropout."""
        return super().train(True)

    def forward(self, words: Tensor) -> tuple[Tensor, tuple[Tensor, Tensor]]:  # type: ignore[override]
        """Run in float32: under any autocast cuDNN uses float16, where small gradients vanish without a loss scaler."""
        with torch.autocast("cuda", enabled=False):
            return super().forward(words.float())


class BiLSTM(nn.Module):
    """Two one-way LSTMs. torch's bidirectional one reads the padding unless packed, which is far slower on a CPU."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.there, self.back = LSTM(inputs, width), LSTM(inputs, width)

    def forward(self, words: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Return both directions' states per word, (batch, words, 2 * width), and final states, (batch, 2 * width)."""
        rows, last = torch.arange(len(mask), device=mask.device), mask.sum(dim=1) - 1
        reverse = rows[:, None], (last[:, None] - torch.arange(mask.shape[1], device=mask.device)).clamp_min(0)
        forwards, backwards = self.there(words)[0], self.back(words[reverse])[0]
        return torch.cat([forwards, backwards[reverse]], dim=-1), torch.cat([forwards, backwards], dim=-1)[rows, last]


def tanh_layers(*widths: int) -> nn.Sequential:
    return nn.Sequential(*(layer for sizes in pairwise(widths) for layer in (nn.Linear(*sizes), nn.Tanh())))


class MVAE(nn.Module):
    """Reads `words` (batch, words, word_width), `word_mask` and `regions` (batch, regions, region_width)."""

    def __init__(self, config: MVAEConfig) -> None:
        super().__init__()
        self.config = config
        width, hidden, code = config.width, config.image_hidden_width, 2 * config.width
        self.scale_image = Standardise(config.region_width, least_spread=0.003) if config.standardise_regions else None
        self.read_words = nn.ModuleList([BiLSTM(config.word_width, width), BiLSTM(2 * width, width)])
        self.encode_text = tanh_layers(2 * width, width)
        self.encode_image = tanh_layers(config.region_width, hidden, width)
        self.to_distribution = tanh_layers(2 * width, code).append(nn.Linear(code, 2 * code))
        self.classifier = tanh_layers(code, code, width).append(nn.Linear(width, 2))

        self.decode_text = tanh_layers(code, width)
        self.write_words = nn.ModuleList([LSTM(width, width), LSTM(width, width)])
        self.to_words = nn.Linear(width, config.word_width)
        self.decode_image = tanh_layers(code, width, hidden).append(nn.Linear(hidden, config.region_width))

    def forward(self, features: Mapping[str, Tensor]) -> MVAEOutput:
        words, mask, image = unit_scale(features["words"]), features["word_mask"], features["regions"].mean(dim=1)
        image, states = unit_scale(self.scale_image(image) if self.scale_image else image), words
        for layer in self.read_words:
            states, text = layer(states, mask)
        both = torch.cat([self.encode_text(text), self.encode_image(image)], dim=1)
        mean, log_variance = self.to_distribution(both).float().chunk(2, dim=1)
        if not self.training:
            return MVAEOutput(self.classifier(mean), None)
        code = mean + (log_variance / 2).exp() * self.config.noise * torch.randn_like(mean)
        kl_divergence = (mean.square() + log_variance.exp() - log_variance - 1).mean() / 2
        error = self.reconstruction_error(code, words.detach(), mask, image.detach())
        return MVAEOutput(self.classifier(code), error + kl_divergence)

    def reconstruction_error(self, code: Tensor, words: Tensor, mask: Tensor, image: Tensor) -> Tensor:
        states = self.decode_text(code)[:, None].expand(-1, words.shape[1], -1)
        for layer in self.write_words:
            states, _ = layer(states)
        text_error = masked_mean((self.to_words(states) - words).square(), mask).mean()
        return text_error + F.mse_loss(self.decode_image(code), image)

    def loss(self, output: MVAEOutput, targets: Mapping[str, Tensor]) -> Tensor:
        loss = F.cross_entropy(output.logits, targets["label"])
        return loss if output.autoencoder_loss is None else loss + output.autoencoder_loss


class MVAEModel(Model):
    title = "MVAE"
    config_class = MVAEConfig
    network_class = MVAE
    fixed_by_weights = ("standardise_regions",)
    approach = "squeezes the text and the whole photo into one short code, and judges that"

    def fit_statistics(self, batches: Iterable[Features]) -> None:
        if self.network.scale_image:
            for features in batches:
                self.network.scale_image.observe(features["regions"].mean(dim=1))
