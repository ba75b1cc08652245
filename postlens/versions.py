"""Versions of the code behind cached results. Increment one when its output changes, to invalidate what was stored."""

FEATURES = 2  # decoding, preprocessing and the encoders
CAPTIONS = 2
PHOTO_GROUPS = 2
REPOSTS = 2
TRAINING = 2  # the networks, splits, the loop, calibration, the rules for `unsure`, the baselines and a run's metrics


def code_version() -> str:
    """All the versions in one string, since a training run depends on every one."""
    return f"{FEATURES}.{CAPTIONS}.{PHOTO_GROUPS}.{REPOSTS}.{TRAINING}"
