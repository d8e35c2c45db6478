"""The server, on desktops only: paired devices, the REST API, and OpenAI-compatible chat."""
