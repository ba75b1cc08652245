"""The networks that both papers compare themselves with."""
