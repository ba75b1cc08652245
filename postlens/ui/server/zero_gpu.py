"""ZeroGPU starts only an app that declares a function for the GPU. Ours never borrows it.

It would run in a fork, which cannot start CUDA once this process has run a backward pass, as explanations do.
"""

import spaces


@spaces.GPU
def declared_for_zero_gpu() -> None:
    pass
