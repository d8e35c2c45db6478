"""The Lab screen, on desktops."""
