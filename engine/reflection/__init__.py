"""Idle work: what she learns from her chats, and whether to write first."""
