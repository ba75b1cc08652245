import torch
from torch import Tensor, distributed, nn

MOMENTUM = 0.2
LEAST_SPREAD = 0.02


class BatchStandardise(nn.Module):
    """Batch norm of one number a post, over every process's share of the batch. Untrained, it changes nothing.

    torch's own cannot span processes on a CPU, and refuses a batch of one.
    """

    mean: Tensor
    variance: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("steps", torch.tensor(0))
        self.register_buffer("mean", torch.tensor(0.0))
        self.register_buffer("variance", torch.tensor(1.0))

    def forward(self, values: Tensor) -> Tensor:
        mean, variance = self._observe(values.float()) if self.training else (self.mean, self.variance)
        return (values - mean) / variance.clamp_min(LEAST_SPREAD**2).sqrt()

    def _observe(self, values: Tensor) -> tuple[Tensor, Tensor]:
        moments = torch.stack([values.mean(), values.square().mean()])
        if distributed.is_available() and distributed.is_initialized():
            from torch.distributed.nn.functional import all_reduce

            moments = all_reduce(moments) / distributed.get_world_size()
        mean, variance = moments[0], moments[1] - moments[0].square()
        share = (1 / self.get_buffer("steps").add_(1)).clamp_min(MOMENTUM)
        self.mean.lerp_(mean.detach(), share)
        self.variance.lerp_(variance.detach(), share)
        return mean, variance
