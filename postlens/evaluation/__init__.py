"""How often a detector is right, how sure that figure is, and what it has to beat."""
