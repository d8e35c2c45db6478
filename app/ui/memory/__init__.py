"""The Memory screen: facts, suggestions, past facts and notes."""
