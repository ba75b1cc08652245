from postlens import Detector
from postlens.detectors.abstention import NEVER_SURE
from postlens.detectors.checkpoint import Checkpoint
from postlens.evaluation.metrics import summarise
from postlens.evaluation.wording import ranged, track_record


def test_training_on_the_made_up_table_ends_with_its_figures_beside_the_probes(
    postlens, recipes, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    result = postlens("train", recipes["bsean"], "--data", "made-up", "--out", "first")
    scored = Checkpoint.open("first").predictions
    assert (result.status, len(scored)) == (0, 48)
    for split, printed in zip(("validation", "test"), result.out.split("Test\n"), strict=True):
        summary = summarise(scored[scored.split == split])
        rows = {line.split("|")[1].strip(): line for line in printed.splitlines() if line.startswith("|")}
        assert ranged(summary, "auc") in rows["Calibrated, per post"]
        assert ranged(summary["probe"], "auc") in rows["Linear probe, calibrated, per post"]


def test_a_model_that_would_never_answer_gets_a_warning_and_tells_its_readers_why(trained, logged, post):
    trained("bsean", "epochs=1", "unsure.margin=0")
    assert "every held-out post" not in logged.text
    silent = Detector.from_pretrained(trained("bsean", "epochs=1", "unsure.margin=0.5"))
    assert "every held-out post" in logged.text
    assert NEVER_SURE in silent.predict(post).reasons
    assert track_record(silent.checkpoint).endswith("gives no verdicts.")
