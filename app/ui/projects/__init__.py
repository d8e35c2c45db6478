"""The Projects screen."""
