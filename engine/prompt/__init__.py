"""What the model is told, and how that is put together."""
