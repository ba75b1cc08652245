"""Evaluation: metrics, confidence intervals, calibration, baselines and stress tests."""
