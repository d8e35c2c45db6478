"""What differs by platform, and is handed to the engine from outside."""
