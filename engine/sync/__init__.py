"""Pairing, sync, snapshots, and the desktop's model. docs/protocol.md gives the formats."""
