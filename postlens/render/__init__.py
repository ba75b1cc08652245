"""Figures, HTML, terminal text and spreadsheets, as pure functions of results."""
