"""The sync folder's passphrase, once a device that knew the user's own has been cut off."""

import secrets
from typing import Any

KEY = "folder_key"
"""In the keys. It takes the place of the folder's passphrase, and a desktop gives it to its devices."""


def renew(keys: dict[str, Any]) -> None:
    """Call it in the same edit of the keys as cuts the device off."""
    keys[KEY] = "-".join(secrets.token_hex(2) for _ in range(6))
