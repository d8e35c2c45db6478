"""Who she is: personas, personality and mood, and what she is told of her situation."""
