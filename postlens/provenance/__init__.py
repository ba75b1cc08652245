"""What is known of a photo apart from any model: which other files show the same picture."""
