"""The Models screen, and the parts of it that the first run shows."""
