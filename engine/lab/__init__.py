"""Experiments on a local model. They never touch memory."""
