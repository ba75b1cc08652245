"""Reproducing the papers' tables, and testing their claims."""
