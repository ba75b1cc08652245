"""Explanations of a detector's predictions, and tests of their faithfulness."""
