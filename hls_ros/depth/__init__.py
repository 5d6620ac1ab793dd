"""From an image to metric depth."""
