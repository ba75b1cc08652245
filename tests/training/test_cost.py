import pytest
import torch
from torch.testing import assert_close

from postlens import PostlensError
from postlens.data import merged
from postlens.data.dataset import Dataset, Source
from postlens.detectors.checkpoint import Checkpoint
from postlens.detectors.registry import build_model
from postlens.training import cost
from postlens.training.batches import Batcher
from postlens.training.cost import Forecast, Steps, Stopwatch, when_out_of_memory
from postlens.training.fitting import sized
from postlens.training.loop import Trainer
from postlens.training.recipe import Training, load_recipe

FINE_TUNED = ["backbones.text.fine_tune=true", "backbones.image.fine_tune=true"]


def test_early_stopping_bounds_the_steps_that_are_left():
    settings = Training(epochs=100, patience=10)
    assert Steps.left(settings, 7) == (11 * 7, 700)
    assert Steps.left(settings, 7, epochs_done=20, best_epoch=18) == (8 * 7, 80 * 7)
    assert Steps.left(settings, 7, epochs_done=98, best_epoch=97) == (14, 14)


def test_the_time_is_estimated_once_and_within_a_long_epoch_at_the_rate_after_the_first_step(monkeypatch, logged):
    logged.set_level("INFO", "postlens")
    now = [0]
    monkeypatch.setattr(cost, "monotonic", lambda: now[0])
    stopwatch = Stopwatch(Forecast([Steps(1500, 60_000)] * 2), Steps(600, 9600))
    for step in stopwatch.timed(range(20)):
        now[0] += 2 if step else 100
    assert logged.messages == ["At 0.50 steps a second, this run and 2 more will take about 2 hours to 3 days."]
    stopwatch.report()
    assert len(logged.messages) == 1


def test_training_announces_the_runs_and_steps_that_it_then_takes(trained, dataset, logged, monkeypatch):
    def counted(*arguments, step=Trainer.step):
        steps.append(len(logged.messages))
        return step(*arguments)

    steps = []
    logged.set_level("INFO", "postlens")
    monkeypatch.setattr(Trainer, "step", counted)
    both = merged([dataset, Dataset(Source(name="other"), dataset.examples[:12])])
    trained("linear", "unsure.leave_sources_out=true", "draws_per_photo=null", "reposts=false", data=both)
    assert f"Ahead: 3 training runs, with {len(steps)} steps." in logged.messages[: steps[0]]
    estimates = [message.partition(", ")[2].partition(" will take")[0] for message in logged.messages]
    assert [each for each in estimates if each.startswith("this run")] == [
        "this run and 2 more",
        "this run and 1 more",
        "this run",
    ]


@pytest.mark.parametrize("architecture", ["bsean", "mfffnd", "bsean-plus"])
def test_a_batch_in_parts_gives_the_same_gradients_and_holds_fewer_activations(
    recipes, dataset, disk_cache, architecture
):
    """BSEAN standardises across the batch, and BSEAN+ also pairs its posts. Ten posts make uneven parts."""
    spec = sized(load_recipe(recipes[architecture], FINE_TUNED), dataset.examples[0].post, events=1)
    model = build_model(spec).train()
    model.private.eval()  # Its dropout would draw other masks.
    inputs, targets = Batcher(model.encoders, disk_cache)([(example, 0) for example in dataset.examples[:10]])

    def gradients_and_bytes(parts):
        torch.manual_seed(0)
        model.zero_grad()
        held = []
        with torch.autograd.graph.saved_tensors_hooks(lambda each: held.append(each.nbytes) or each, lambda each: each):
            loss = model.network.loss(model(inputs, parts), targets)
        loss.backward()
        return {name: each.grad for name, each in model.named_parameters()}, sum(held)

    (whole, whole_bytes), (parted, parted_bytes) = map(gradients_and_bytes, (1, 4))
    assert_close(parted, whole, rtol=1e-3, atol=1e-4)
    assert parted_bytes < 0.8 * whole_bytes


def test_a_run_that_ran_out_of_memory_resumes_with_the_setting_that_its_message_names(
    postlens, recipes, table, tmp_path, monkeypatch
):
    def step(trainer, *batch, step=Trainer.step):
        if trainer.settings.accumulate < 4 and list(tmp_path.rglob("whole")):  # from the second epoch
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")
        return step(trainer, *batch)

    monkeypatch.setattr(Trainer, "step", step)
    train = "train", recipes["mfffnd"], "--data", table, "--out", tmp_path / "out", "--set", FINE_TUNED[0]
    failed = postlens(*train, "--set", "accumulate=2")
    assert failed.status == "Training ran out of memory; run this again with --set accumulate=4."
    monkeypatch.setattr("postlens.training.loop.log.info", lambda message, *_: said.append(message))
    said = []
    assert postlens(*train, "--set", "accumulate=4").status == 0
    assert said[0].startswith("Resuming")
    assert Checkpoint.open(tmp_path / "out").config.learned.settings["accumulate"] == 4


@pytest.mark.parametrize(("fine_tunes", "accumulate", "processes"), [(False, 1, 1), (True, 32, 1), (True, 16, 2)])
def test_the_batch_size_is_named_where_more_parts_would_not_help(fine_tunes, accumulate, processes):
    advice = cost.memory_advice(Training(accumulate=accumulate), fine_tunes, processes)
    assert advice.startswith("lower training.batch_size from 32")


def test_the_cpus_memory_gets_the_sentence_too_and_another_error_does_not():
    with pytest.raises(PostlensError, match="ran out of memory"), when_out_of_memory():
        torch.empty(2**60, dtype=torch.uint8)
    with pytest.raises(RuntimeError, match="size"), when_out_of_memory():
        torch.ones(2) + torch.ones(3)
