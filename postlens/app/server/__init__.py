"""What all tabs share of the server: its queue, its uploads, and what a request may ask."""
