"""The log file. It says what happened and where, never what anybody wrote."""

import logging
import traceback
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any

from engine import LunaError


class _WithoutValues(logging.Formatter):
    def formatException(self, ei: Any) -> str:
        # An exception's message can quote the text that it choked on.
        return "".join(["Traceback:\n", *traceback.format_tb(ei[2]), ei[0].__name__])


def log_to(path: Path) -> None:
    """A log that cannot be written is no reason to stop."""
    logging.raiseExceptions = False
    handler: logging.Handler = logging.NullHandler()
    with suppress(OSError):
        path.parent.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        path.parent.mkdir(exist_ok=True)
        handler = RotatingFileHandler(path, maxBytes=1_000_000, backupCount=1, encoding="utf-8", delay=True)
    handler.setFormatter(_WithoutValues("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)


def explained(error: Exception) -> str:
    """For the user. A fault's details go to the log."""
    if isinstance(error, LunaError):
        return str(error)
    logging.getLogger(__name__).error("An action failed", exc_info=error)
    return f"Luna met a fault of her own ({type(error).__name__}). The details are in her log."
