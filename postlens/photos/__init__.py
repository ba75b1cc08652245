"""What is known of a photo apart from any model: its copies, what its file says, and the post in a screenshot."""
