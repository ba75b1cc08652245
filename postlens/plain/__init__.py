"""Answers without HTML. They stand apart from `views`, whose imports would slow down every `predict`."""
