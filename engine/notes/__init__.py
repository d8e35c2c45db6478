"""The user's own files: found, read, masked, cut into passages and searched. They are never changed."""
