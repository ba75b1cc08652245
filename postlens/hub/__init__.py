"""The Hugging Face Hub: downloading, publishing a checkpoint, and the Space."""
