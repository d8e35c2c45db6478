"""Syncing through a folder that another program already carries between devices.

Each device writes a series of snapshots, and changes no other's files. The first holds everything, and each
later one what is new. So a series is sound when read in order, however late or mixed up its files arrive.
"""

import re
import secrets
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from engine.errors import InputError, NewerFormatError, SnapshotError, StoreError
from engine.files import disk_errors
from engine.link.snapshots import OnProgress, Snapshots
from engine.link.sync import Synced
from engine.settings import Settings
from engine.store.replica import Replica

LONGEST_SERIES = 20
LEAST_PASSPHRASE = 8
_NAME = re.compile(r"luna-([0-9a-f]{16})-(\d{1,4})\.age")
_KEY = "exchange"


class Exchange:
    def __init__(self, replica: Replica, snapshots: Snapshots, keys: Settings, lock: Path) -> None:
        self.problem: str | None = None
        """Why a file was passed over the last time, if one was."""
        self._replica = replica
        self._store = replica.store
        self._snapshots = snapshots
        self._keys = keys
        self._lock = lock
        self._refused: dict[tuple[str, int, int], str] = {}

    @property
    def folder(self) -> str | None:
        return str(self._keys.get(_KEY, {}).get("folder", "")) or None

    def use(self, typed: str | Path, passphrase: str) -> str:
        """Every device needs the same passphrase. It is kept on this one, beside its other keys."""
        folder = self._snapshots.outside(typed)
        if not folder.is_dir():
            raise InputError(f"There is no folder {folder}.")
        if len(passphrase) < LEAST_PASSPHRASE:
            raise InputError(
                f"The files leave this device, so give a passphrase of {LEAST_PASSPHRASE} characters or more."
            )
        own = (self._store.local(_KEY) or {}).get("series")
        others = [
            path for series, files in _series(folder).items() if series != own for path in files.values()
        ]
        if others and not any(_opens(path, passphrase) for path in others[:3]):
            raise InputError("That passphrase does not open the files that another device has put there.")
        self.stop()
        self._keys.set(_KEY, {"folder": str(folder), "passphrase": passphrase})
        return str(folder)

    def stop(self) -> None:
        """This device's files are taken out of the folder."""
        if folder := self.folder:
            with suppress(StoreError):
                self._delete(Path(folder), (self._store.local(_KEY) or {}).get("series"))
        self._keys.set(_KEY, {})
        self._store.set_local(_KEY, None)
        self._refused.clear()

    def run(self, on_progress: OnProgress = lambda _: None) -> Synced:
        """Read what other devices have left, then leave what is new here."""
        chosen = self._keys.get(_KEY, {})
        folder, passphrase = Path(chosen["folder"]), chosen["passphrase"]
        if not folder.is_dir():
            raise InputError(f"The sync folder {folder} cannot be reached. She will use it when it is back.")
        with disk_errors(f"use {folder}"), FileLock(self._lock):
            received = self._read(folder, passphrase, on_progress)
            if not self._replica.finish():
                return Synced(0, received, "here")
            return Synced(self._write(folder, passphrase, on_progress), received)

    def _read(self, folder: Path, passphrase: str, on_progress: OnProgress) -> int:
        state, found = self._store.local(_KEY) or {}, _series(folder)
        read = {series: count for series, count in state.get("read", {}).items() if series in found}
        received, self.problem = 0, None
        for series, files in found.items():
            while path := files.get(read.get(series, 0)):
                try:
                    stamp = (path.name, path.stat().st_size, path.stat().st_mtime_ns)
                    if stamp not in self._refused:
                        received += self._snapshots.import_file(path, passphrase, on_progress).received
                except (SnapshotError, NewerFormatError) as error:
                    self._refused[stamp] = str(error)  # until it changes: it may be only half here
                except (FileNotFoundError, StoreError):
                    if path.exists():
                        raise
                    break  # its device has begun a new series
                if stamp in self._refused:
                    self.problem = self._refused[stamp]
                    break
                read[series] = read.get(series, 0) + 1
        if read != state.get("read", {}):
            self._store.set_local(_KEY, state | {"read": read})
        return received

    def _write(self, folder: Path, passphrase: str, on_progress: OnProgress) -> int:
        store = self._store
        state, head, erasures = store.local(_KEY) or {}, store.head, store.erasures
        old, count = state.get("series"), state.get("count", 0)
        # More files than were written means that a copy of this data folder has carried the series on.
        whole = set(_series(folder).get(old or "", ())) == set(range(count))
        if not head or (old and whole and head == state["head"]):
            return 0
        # After an erasure the old files go, since they hold the text.
        if old and whole and count < LONGEST_SERIES and erasures == state["erasures"]:
            series, after = old, state["head"]
        else:
            series, after, count = secrets.token_hex(8), 0, 0
        sent = self._snapshots.write(folder / f"luna-{series}-{count}.age", passphrase, after, on_progress)
        read = state.get("read", {}) | {series: count + 1}
        store.set_local(
            _KEY, {"series": series, "count": count + 1, "head": head, "erasures": erasures, "read": read}
        )
        if series != old:
            self._delete(folder, old)
        return sent

    @staticmethod
    def _delete(folder: Path, series: str | None) -> None:
        with disk_errors(f"delete old snapshots in {folder}"):
            for path in _series(folder).get(series or "", {}).values():
                path.unlink(missing_ok=True)


def _series(folder: Path) -> dict[str, dict[int, Path]]:
    found: dict[str, dict[int, Path]] = defaultdict(dict)
    for path in sorted(folder.glob("luna-*.age")):
        if name := _NAME.fullmatch(path.name):
            found[name[1]][int(name[2])] = path
    return dict(found)


def _opens(path: Path, passphrase: str) -> bool:
    """Only a wrong passphrase counts against it. The file may be half here."""
    from engine.link import age

    try:
        with path.open("rb") as file:
            age.Opened(file, passphrase)
    except age.WrongPassphraseError:
        return False
    except (SnapshotError, OSError):
        return True
    return True
