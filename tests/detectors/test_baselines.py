import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from torch.testing import assert_close

from postlens import Detector
from postlens.detectors.baselines.mvae import LSTM, BiLSTM
from postlens.explain.explanation import explain
from postlens.explain.methods import method_names


@pytest.mark.parametrize(("architecture", "title"), [("mcan", "MCAN"), ("mvae", "MVAE")])
def test_a_baseline_learns_the_giveaway_word_and_is_served_like_any_model(architecture, title, trained, post):
    folder = trained("mfffnd", f"architecture={architecture}", "draws_per_photo=16", "photo_swap=1", "batch_size=16")
    detector = Detector.from_pretrained(folder)
    stored = detector.checkpoint.predictions
    assert (detector.checkpoint.title, detector.model.captioner) == (title, None)
    assert ((stored.p_fake >= 0.5) == (stored.label == "fake")).all()
    assert all(explain(detector, post, method).words for method in method_names())


def test_the_two_way_lstm_equals_torchs_on_packed_texts():
    ours, theirs = BiLSTM(3, 2), nn.LSTM(3, 2, batch_first=True, bidirectional=True)
    theirs.load_state_dict(
        ours.there.state_dict() | {f"{name}_reverse": each for name, each in ours.back.state_dict().items()}
    )
    words, lengths = torch.randn(2, 5, 3), torch.tensor([5, 2])
    mask = torch.arange(5) < lengths[:, None]
    states, ends = ours(words, mask)
    packed, (last, _) = theirs(pack_padded_sequence(words, lengths, batch_first=True))
    assert_close(states[mask], pad_packed_sequence(packed, batch_first=True)[0][mask])
    assert_close(ends, torch.cat(tuple(last), dim=1))


def test_an_lstm_runs_in_float32_outside_a_gpus_autocast(monkeypatch):
    monkeypatch.setattr(nn.LSTM, "forward", lambda _, words: (words.dtype, torch.is_autocast_enabled("cuda")))
    torch.set_autocast_enabled("cuda", True)  # `torch.autocast` would decline without a card.
    try:
        assert LSTM(8, 8)(torch.ones(2, 5, 8, dtype=torch.bfloat16)) == (torch.float32, False)
    finally:
        torch.set_autocast_enabled("cuda", False)
