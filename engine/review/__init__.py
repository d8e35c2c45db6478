"""Pure functions of a turn."""
