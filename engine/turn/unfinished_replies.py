"""The words of a reply that is being written, kept in a file so that they outlive a killed process.

Each JSON line is a heading that describes the reply, a piece of its text, or null to start afresh.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from filelock import FileLock

from engine.errors import InputError, StoreError
from engine.memory.conversations import Conversations, plain_text
from engine.memory.history import History
from engine.runtime.model_selector import SelectedModel
from engine.turn.draft import Draft
from engine.types import Turn


class UnfinishedReplies:
    def __init__(self, folder: Path | None, conversations: Conversations, history: History) -> None:
        """With no folder nothing is kept, as for a guest."""
        self._folder = folder
        self._conversations = conversations
        self._history = history

    @contextmanager
    def keeping(self, reply: str) -> Iterator[Callable[[object], None]]:
        """Yields what writes a line. A file that cannot be written does not stop it."""
        with ExitStack() as cleanup:
            files: list[IO[str]] = []

            def keep(piece: object) -> None:
                with suppress(OSError):
                    if not files and piece and self._folder:
                        files.append(_begun(self._folder, reply, cleanup))
                    for file in files:
                        print(json.dumps(piece), file=file, flush=True)

            yield keep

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
        about, words = {}, ""
        for line in map(json.loads, path.read_text(encoding="ascii").split("\n")[:-1]):
            if isinstance(line, dict):
                about = line
            else:
                words = "" if line is None else words + line
        asked = self._conversations.message(about["question"])
        saved = path.stem in [each.id for each in self._conversations.replies(asked.id)]
        if (words := plain_text(words)) and not saved and not asked.erased:
            made = {name: about[name] for name in ("model", "device", "persona")}
            turn = Turn(path.stem, asked.conversation, asked.time, asked.text, words, "interrupted", **made)
            self._history.record(asked, turn, facts=about["facts"], quotes=about["quotes"])


def heading(draft: Draft, model: SelectedModel) -> dict[str, object]:
    made = {"model": model.name, "device": model.device, "persona": draft.turn.persona.name}
    facts = [fact.id for fact in draft.all_facts]
    return {"question": draft.turn.question.id, "facts": facts, "quotes": draft.quoted, **made}


def _begun(folder: Path, reply: str, cleanup: ExitStack) -> IO[str]:
    path, lock = folder / f"{reply}.jsonl", folder / f"{reply}.lock"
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
    return file
