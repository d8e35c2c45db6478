"""One hybrid search, by keyword and by meaning, over facts, history and notes."""
