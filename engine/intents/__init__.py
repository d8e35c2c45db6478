"""Deciding what a message is: a call for help, a command, or something for the model."""
