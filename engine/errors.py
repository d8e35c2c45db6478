"""The errors that Luna raises on purpose. Each message names the cause and what to do, in a user's words."""

import logging
from pathlib import Path


class LunaError(Exception):
    """The root of the tree."""


class InputError(LunaError):
    """A message, name, id or setting cannot be used as given."""


class NotFoundError(InputError):
    """Nothing has that id or name."""


class MessageTooLongError(InputError):
    """A message does not fit the model's context, or is past the size limit."""


class StoreError(LunaError):
    """Luna's data cannot be read or written."""


class NewerFormatError(StoreError):
    """A file was written by a later version of Luna. It is left untouched."""


class DamagedError(StoreError):
    """A database file is damaged. It is left as it is."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} is damaged, or is not a database. Open the app again, or run `luna recover`, "
            "and Luna will set it aside and offer her backup."
        )
        self.path = path


class DiskFullError(StoreError):
    """There is no room for a write."""


class ModelError(LunaError):
    """A model cannot be loaded or run."""


class NoModelError(ModelError):
    """No chat model is installed or chosen."""


class ModelTooBigError(ModelError):
    """A model needs more memory than the device has."""


class DownloadError(LunaError):
    """A download failed. What arrived is kept, so that it can resume."""


class CancelledError(LunaError):
    """The user stopped the work."""


class LinkError(LunaError):
    """A paired device or a model server cannot be reached, or will not serve this one."""


class SnapshotError(InputError):
    """A file is not a sound snapshot, or the passphrase does not open it. Nothing has been changed."""


def as_luna_error(error: Exception, log: logging.Logger) -> LunaError:
    """For a failure within a turn. One that nobody foresaw is logged."""
    if isinstance(error, LunaError):
        return error
    log.error("A turn failed", exc_info=error)
    return LunaError(f"Luna met a fault of her own ({type(error).__name__}). Your message is saved.")
