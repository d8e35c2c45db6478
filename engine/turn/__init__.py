"""From a message to a recorded reply."""
