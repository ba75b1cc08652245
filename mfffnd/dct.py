"""The input of the frequency branch (Eq. 5). Each round of JPEG compression leaves a comb in these histograms."""

import math

import torch
from torch import Tensor

BLOCK = 8
FREQUENCIES = BLOCK * BLOCK
SAMPLES = 250
BINS = 2 * SAMPLES
MAX_SIDE = 2048


def block_dct(luminance: Tensor) -> Tensor:
    """JPEG's transform of every whole 8x8 block: (height, width), from 0 to 255, to (blocks, 64)."""
    index = torch.arange(BLOCK, dtype=torch.float64, device=luminance.device)
    basis = torch.cos((2 * index + 1) * index[:, None] * math.pi / (2 * BLOCK)) / 2
    basis[0] /= math.sqrt(2)
    rows, columns = (side // BLOCK for side in luminance.shape)
    whole = luminance[: rows * BLOCK, : columns * BLOCK].double() - 128
    blocks = whole.reshape(rows, BLOCK, columns, BLOCK).transpose(1, 2)
    return (basis @ blocks @ basis.T).reshape(-1, FREQUENCIES)


def aligned_crop(luminance: Tensor) -> Tensor:
    """The centre of a huge picture, cut along the grid of its blocks."""
    top, left = (max(side - MAX_SIDE, 0) // (2 * BLOCK) * BLOCK for side in luminance.shape)
    return luminance[top : top + MAX_SIDE, left : left + MAX_SIDE]


def dct_histograms(luminance: Tensor) -> Tensor:
    """For each frequency, the share of blocks at each whole value from -250 to 249: (64, 500).

    `luminance` is (height, width), from 0 to 255, on the file's own pixel grid.
    """
    # Some coefficients are exact halves, which rounding noise would send either way; the nudge settles them.
    bins = (block_dct(aligned_crop(luminance)) + 1e-6).round().long() + SAMPLES
    inside = (bins >= 0) & (bins < BINS)
    starts = BINS * torch.arange(FREQUENCIES, device=luminance.device)
    counts = torch.bincount((starts + bins)[inside], minlength=FREQUENCIES * BINS)
    return counts.view(FREQUENCIES, BINS) / max(len(bins), 1)


def spectra(histograms: Tensor) -> Tensor:
    """The Fourier magnitude, in which a comb is a peak, without its constant term: (..., 500) to (..., 250)."""
    return torch.fft.rfft(histograms.float()).abs()[..., 1:]
