"""Image analysis that needs no detector: finding copies of a photo, reading its metadata, and parsing screenshots."""
