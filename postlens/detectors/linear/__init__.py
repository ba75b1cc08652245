"""The linear baseline: two probes on SigLIP 2, with a deviation and gates on top."""
