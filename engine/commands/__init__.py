"""Deciding what kind of message it is, and the commands that code carries out with any model."""
