"""Training: recipes, the training loop, and writing and publishing checkpoints."""
