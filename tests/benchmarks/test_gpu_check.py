import pytest

from benchmarks import gpu_check
from postlens import PostlensError
from postlens.encoders.loading import device

pytestmark = pytest.mark.skipif(device().type != "cpu", reason="on a GPU, run the script itself")


@pytest.mark.slow
def test_the_toy_check_trains_and_times_both_papers_recipes_and_passes_no_target_on_a_cpu(capsys):
    assert gpu_check.main(["--toy", "--set", "batch_size=4", "--set", "network.width=16"]) == 0
    machine, *lines = capsys.readouterr().out.splitlines()
    assert machine.startswith("CPU")
    assert [line.split()[:2] for line in lines] == [["-", "bsean:"]] * 2 + [["-", "mfffnd:"]] * 2
    assert ["4 posts of 16 tokens" in line for line in lines] == [True, False] * 2


def test_the_full_check_refuses_a_cpu():
    with pytest.raises(PostlensError, match="no GPU"):
        gpu_check.main([])
