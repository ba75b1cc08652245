"""Each model as a diagram: its blocks, what they do, and what they hold for one post."""
