"""The words of a reply that is being written, kept in a file so that they outlive a killed process.

Its first JSON line describes the reply. Each later one is a piece of text, or null to start afresh.
"""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from filelock import FileLock

from engine.errors import InputError, StoreError
from engine.memory.conversations import Conversations, plain_text
from engine.memory.history import History
from engine.turn.work import Work
from engine.types import Turn


class Unfinished:
    def __init__(self, folder: Path | None, conversations: Conversations, history: History) -> None:
        """With no folder nothing is kept, as for a guest."""
        self._folder = folder
        self._conversations = conversations
        self._history = history

    @contextmanager
    def keeping(self, work: Work) -> Iterator[None]:
        """For as long as the turn runs. A file that cannot be written does not stop it."""
        with ExitStack() as cleanup:
            files: list[IO[str]] = []

            def keep(piece: str | None) -> None:
                with suppress(OSError):
                    if not files and piece and self._folder:
                        files.append(_begun(self._folder, work, cleanup))
                    for file in files:
                        print(json.dumps(piece), file=file, flush=True)

            work.on_words = keep
            yield

    def recover(self) -> None:
        """Save those whose process has gone, marked as interrupted."""
        for path in self._folder.glob("*.jsonl") if self._folder else ():
            lock = path.with_suffix(".lock")
            with suppress(OSError, StoreError):  # it is still being written, or must wait for room
                with FileLock(lock, timeout=0), suppress(InputError, ValueError, KeyError):
                    self._save(path)
                path.unlink()
                lock.unlink(missing_ok=True)

    def _save(self, path: Path) -> None:
        about, *pieces = map(json.loads, path.read_text(encoding="ascii").split("\n")[:-1])
        words, asked = "", self._conversations.message(about["question"])
        for piece in pieces:
            words = "" if piece is None else words + piece
        saved = path.stem in [each.id for each in self._conversations.replies(asked.id)]
        if (words := plain_text(words)) and not saved and not asked.erased:
            made = {name: about[name] for name in ("model", "device", "persona")}
            turn = Turn(path.stem, asked.conversation, asked.time, asked.text, words, "interrupted", **made)
            self._history.record(asked, turn, facts=about["facts"], quotes=about["quotes"])


def _begun(folder: Path, work: Work, cleanup: ExitStack) -> IO[str]:
    path, lock = folder / f"{work.id}.jsonl", folder / f"{work.id}.lock"
    folder.mkdir(exist_ok=True, mode=0o700)
    file: IO[str] | None = None
    held = FileLock(lock, thread_local=False)

    def end() -> None:
        with suppress(OSError):
            if file:
                file.close()
        with suppress(OSError):
            path.unlink(missing_ok=True)
            held.release()
            lock.unlink(missing_ok=True)

    cleanup.callback(end)
    held.acquire()
    path.touch(mode=0o600)
    file = path.open("w", encoding="ascii")
    about = {
        "question": work.question.id,
        "model": work.model,
        "device": work.device,
        "persona": work.capsule.name,
        "facts": [fact.id for fact in work.facts],
        "quotes": sorted(work.quoted),
    }
    print(json.dumps(about), file=file)
    return file
