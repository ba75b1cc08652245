"""The papers' tables and figures, drawn from stored results."""
