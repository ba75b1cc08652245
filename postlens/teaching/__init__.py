"""The examples, the cases and the quiz."""
