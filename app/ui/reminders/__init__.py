"""The Reminders screen, and the banner of one that rings."""
