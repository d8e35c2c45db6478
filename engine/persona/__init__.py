"""Who she is: capsules, personality and mood, and what she is told of her situation."""
