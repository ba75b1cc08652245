"""Raise a number when its code computes something else than before. What older code stored is then not reused."""

FEATURES = 2  # decoding, preprocessing and the encoders
CAPTIONS = 2
PHOTO_GROUPS = 2
REPOSTS = 2
TRAINING = 2  # the networks, splits, the loop, calibration, the rules for `unsure`, the baselines and a run's figures


def code_version() -> str:
    """A run depends on them all."""
    return f"{FEATURES}.{CAPTIONS}.{PHOTO_GROUPS}.{REPOSTS}.{TRAINING}"
