"""What Luna remembers."""
