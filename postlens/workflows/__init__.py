"""Whole jobs that the page and the command line share."""
