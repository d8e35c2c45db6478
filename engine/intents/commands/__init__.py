"""The commands that code carries out with any model."""
