"""Typed functions that commands and the model both call, and the approvals that guard them."""
