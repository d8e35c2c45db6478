"""Fitting `risk` to a model, from questions whose answers are known."""
