"""The microphone, and her voice."""
