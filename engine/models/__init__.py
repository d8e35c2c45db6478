"""Model files: the catalogue, downloads, conversion, checks, and what fits this device."""
