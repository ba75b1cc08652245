import io
import math

import numpy as np
import pytest
import scipy.fft
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn.linear_model import LogisticRegression
from torch.testing import assert_close

from mfffnd.consistency import consistency
from mfffnd.dct import aligned_crop, block_dct, dct_histograms, spectra
from mfffnd.fusion import CoAttention, Sequence
from mfffnd.standardise import Standardise
from postlens.app.analyse.examples import example_photo


@given(st.integers(8, 40), st.integers(8, 40))
def test_the_block_dct_is_scipys_on_each_whole_block(height, width):
    pixels = np.random.default_rng(height * width).integers(0, 256, (height, width))
    corners = [(top, left) for top in range(0, height - 7, 8) for left in range(0, width - 7, 8)]
    expected = [scipy.fft.dctn(pixels[y : y + 8, x : x + 8] - 128, norm="ortho").ravel() for y, x in corners]
    np.testing.assert_allclose(block_dct(torch.tensor(pixels)), expected, atol=1e-8)


def test_a_flat_picture_has_only_a_constant_term():
    histograms = dct_histograms(torch.full((16, 16), 138))
    assert histograms[0, 250 + 8 * 10] == 1
    assert histograms[1:, 250].tolist() == [1] * 63


def test_a_picture_smaller_than_a_block_has_empty_histograms():
    assert dct_histograms(torch.zeros(3, 3)).equal(torch.zeros(64, 500))


def test_a_huge_picture_is_cropped_along_its_blocks():
    rows = aligned_crop(torch.arange(3001)[:, None].expand(-1, 8))[:, 0]
    assert len(rows) == 2048
    assert rows[0] > 0
    assert rows[0] % 8 == 0


def test_a_comb_with_step_ten_peaks_at_every_fiftieth_sample():
    comb = torch.zeros(500)
    comb[::10] = 1 / 50
    assert (spectra(comb) > 0.5).nonzero().flatten().add(1).tolist() == [50, 100, 150, 200, 250]


def spectra_after(pixels, *qualities):
    image = Image.fromarray(pixels)
    for quality in qualities:
        file = io.BytesIO()
        image.save(file, "JPEG", quality=quality)
        image = Image.open(file)
    return spectra(dct_histograms(torch.tensor(np.asarray(image)))).flatten().numpy()


def pixels_of(name):
    return np.asarray(Image.open(example_photo(name)))


def test_the_spectra_separate_once_from_twice_compressed_jpegs_of_unseen_photos():
    def samples(*photos):
        crops = [photo[top : top + 192, :256, 1] for photo in map(pixels_of, photos) for top in (3, 51, 101)]
        histories = [(85,), (55, 85), (85,), (70, 85)]
        rows = [(spectra_after(crop, *history), len(history)) for crop in crops for history in histories]
        return tuple(zip(*rows, strict=True))

    classifier = LogisticRegression().fit(*samples("coffee.png", "rocket.jpg"))
    assert classifier.score(*samples("chelsea.png", "hubble_deep_field.jpg")) > 0.9


def test_co_attention_is_scaled_softmax_attention_with_both_residuals():
    stage = CoAttention(width=4, heads=1, dropout=0).requires_grad_(False)
    stage.attention.in_proj_weight.copy_(torch.eye(4).repeat(3, 1))
    stage.attention.out_proj.weight.copy_(torch.eye(4))
    stage.fully_connected[0].weight.copy_(torch.eye(4))
    stage.fully_connected[0].bias.zero_()
    query = torch.tensor([2 * math.log(3), 0, 0, 0])
    context = Sequence(torch.eye(4)[None, :3], torch.tensor([[True, True, False]]))
    fused = stage(Sequence.unpadded(query[None, None]), context)
    assert fused.attention.flatten().tolist() == pytest.approx([0.75, 0.25, 0])
    joint = F.layer_norm(query + torch.tensor([0.75, 0.25, 0, 0]), [4])
    assert_close(fused.tokens[0, 0], joint + joint.relu())


def test_consistency_is_the_cosine_of_the_mean_words():
    features = {
        "words": torch.tensor([[[2.0, 0], [0, 2], [-9, 9]]]),
        "word_mask": torch.tensor([[True, True, False]]),
        "caption_words": torch.tensor([[[5.0, 0]]]),
        "caption_word_mask": torch.tensor([[True]]),
    }
    assert consistency(features).item() == pytest.approx(math.sqrt(0.5))


@given(st.integers(1, 30))
def test_standardising_uses_the_statistics_of_all_batches(batch_size):
    values = 0.9 + 0.05 * torch.randn(30, generator=torch.Generator().manual_seed(0))
    standardise = Standardise(least_spread=0.001)
    for batch in values.split(batch_size):
        standardise.observe(batch)
    assert_close(standardise(values), (values - values.mean()) / values.std(correction=0), atol=1e-3, rtol=0)
