"""BSEAN+, our own detector."""
