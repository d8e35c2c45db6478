"""Listening, speaking, and the tone of a voice. No sound is ever written to disk."""
