"""An archive of fact checks, and finding those that are about a post."""
