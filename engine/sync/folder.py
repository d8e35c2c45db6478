"""Syncing through a folder that another program already carries between devices.

Each device writes a series of snapshots, and changes no other's files. The first holds everything, and each
later one what is new. So a series is sound when read in order, however late or mixed up its files arrive.
When a device is cut off the passphrase changes, and a notice under the old one tells the others to drop it.
"""

import re
import secrets
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from engine.errors import InputError, NewerFormatError, SnapshotError, StoreError
from engine.files import disk_errors, write_private
from engine.settings import Settings
from engine.store.replica import Replica
from engine.sync import folder_key, stream
from engine.sync.reconcile import Synced
from engine.sync.snapshots import LEAST_PASSPHRASE, OnProgress, Snapshots

LONGEST_SERIES = 20
_NAME = re.compile(r"luna-([0-9a-f]{16})-(\d{1,4})\.age")
_KEY = "exchange"
_NOTICES = "luna-retired-*.age"
NEW_PASSPHRASE = (
    "A device was cut off, so the folder has a new passphrase. Paired devices get it by themselves. "
    "Give it to any other:"
)
_RETIRED = (
    "That passphrase is known to a device that was cut off, so the folder no longer uses it. Sync with the "
    "desktop, or choose the folder again with a new one."
)


class SyncFolder:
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

    @property
    def new_passphrase(self) -> str:
        """The one that has taken the place of the user's own, if one has."""
        chosen, key = self._keys.get(_KEY, {}), str(self._keys.get(folder_key.KEY, ""))
        return key if chosen and (chosen.get("renewed") or key != chosen["passphrase"]) else ""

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
        if notices := sorted(folder.glob(_NOTICES)):  # then the other files may be under an old one
            if any(_opens(path, passphrase) for path in notices):
                raise InputError(_RETIRED)
        elif others and all(_opens(path, passphrase) is False for path in others[:3]):
            raise InputError("That passphrase does not open the files that another device has put there.")
        self.stop()
        with self._keys.editing() as values:
            values[_KEY] = {"folder": str(folder), "passphrase": passphrase}
            values[folder_key.KEY] = passphrase * bool(values.get(folder_key.KEY))
        return str(folder)

    def rekey(self) -> None:
        """Move to the new passphrase now. If the folder is out of reach, that is done when it is back."""
        with suppress(StoreError), disk_errors("lock the sync folder"), FileLock(self._lock):
            if self.folder:
                self._passphrase(Path(self.folder))

    def stop(self) -> None:
        """This device's files are taken out of the folder."""
        if folder := self.folder:
            with suppress(StoreError):
                self._delete(Path(folder), (self._store.local(_KEY) or {}).get("series"))
        self._keys.set(_KEY, {})
        self._store.set_local(_KEY, None)
        self._refused.clear()
        self.problem = None

    def run(self, on_progress: OnProgress = lambda _: None) -> Synced:
        """Read what other devices have left, then leave what is new here."""
        folder = Path(self._keys.get(_KEY, {})["folder"])
        if not folder.is_dir():
            raise InputError(f"The sync folder {folder} cannot be reached. She will use it when it is back.")
        with disk_errors(f"use {folder}"), FileLock(self._lock):
            self._refuse_if_retired(folder, passphrase := self._passphrase(folder))
            received = self._read(folder, passphrase, on_progress)
            if not self._replica.finish():
                return Synced(0, received, "here")
            return Synced(self._write(folder, self._passphrase(folder), on_progress), received)

    def _passphrase(self, folder: Path) -> str:
        """The one to use now. An earlier one is retired first, and the files that it opens are deleted."""
        from engine.sync import age

        chosen, key = self._keys.get(_KEY, {}), str(self._keys.get(folder_key.KEY, ""))
        if key in ("", old := str(chosen["passphrase"])):
            return old
        if not folder.is_dir():
            raise StoreError(f"The sync folder {folder} cannot be reached.")
        notice = folder / _NOTICES.replace("*", secrets.token_hex(8))
        write_private(notice, age.encrypt(stream.packed(()), old))
        for series, files in _series(folder).items():
            if _opens(files[min(files)], old):
                self._delete(folder, series)
        self._store.set_local(_KEY, None)
        self._refused.clear()
        self._keys.set(
            _KEY, {"folder": str(folder), "passphrase": key, "renewed": True, "cleared": [notice.name]}
        )
        return key

    def _refuse_if_retired(self, folder: Path, passphrase: str) -> None:
        """Trying a notice takes a second, so the outcome is kept."""
        for path in sorted(folder.glob(_NOTICES)):
            chosen = self._keys.get(_KEY, {})
            if not chosen.get("retired") and path.name not in (cleared := chosen.get("cleared", [])):
                if opens := _opens(path, passphrase):
                    self._keys.set_entry(_KEY, "retired", True)
                elif opens is False:
                    self._keys.set_entry(_KEY, "cleared", [*cleared, path.name])
        if self._keys.get(_KEY, {}).get("retired"):
            self._delete(folder, (self._store.local(_KEY) or {}).get("series"))
            raise InputError(_RETIRED)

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


def _opens(path: Path, passphrase: str) -> bool | None:
    """None if that cannot be told yet: the file may be half here."""
    from engine.sync import age

    try:
        with path.open("rb") as file:
            age.Opened(file, passphrase)
    except age.WrongPassphraseError:
        return False
    except (SnapshotError, OSError):
        return None
    return True
