"""thoughts.db: a log of immutable changes, and the tables that are derived from it."""
