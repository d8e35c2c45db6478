"""Emergencies and despair, which are looked for in every message."""
