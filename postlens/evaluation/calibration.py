"""Fitting a temperature and a bias on validation posts."""

import numpy as np
from scipy.optimize import minimize

from postlens.detectors.config import Calibration

MAX_TEMPERATURE = 1000


def calibrate(fake: np.ndarray, logits: np.ndarray, weights: np.ndarray) -> Calibration:
    """Platt scaling. Its softened targets keep a few perfectly separated posts from making the model certain."""
    fakes, reals = weights[fake].sum(), weights[~fake].sum()
    targets = np.where(fake, (fakes + 1) / (fakes + 2), 1 / (reals + 2))

    def log_loss(parameters: np.ndarray) -> float:
        log_odds = parameters[0] * logits + parameters[1]
        return float(np.average(np.logaddexp(0, log_odds) - targets * log_odds, weights=weights))

    # The slope stays positive: a model that is worse than chance is flattened, never inverted.
    slope, bias = minimize(log_loss, [1.0, 0.0], bounds=[(1 / MAX_TEMPERATURE, None), (None, None)]).x
    return Calibration(temperature=1 / slope, bias=bias)
