"""The Chat screen, and the sheet that opens on a reply."""
