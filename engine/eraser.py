"""Finishing an erasure: in what was made from the erased rows, the caches, the index and the backup."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from engine.errors import LunaError
from engine.memory.conversations import Conversations
from engine.memory.erasure_cascade import follow_erasures
from engine.memory.index_feed import IndexFeed
from engine.memory.passages import erase_notes, holding_passages
from engine.prompt.history import history_start_key
from engine.prompt.late_pins import pins_key
from engine.search.index import Index
from engine.search.indexer import Indexer
from engine.store.backup import Backup
from engine.store.store import Store
from engine.turn.running_replies import RunningReplies
from engine.turn.unfinished_replies import UnfinishedReplies

_PURGED = "purged"
# The last is for any that has no chat.
_ERASED_WHOLE = ("conversation", "fact", "project", "reminder", "lesson", "trait", "persona", "message")


@dataclass(frozen=True)
class Eraser:
    _store: Store
    _conversations: Conversations
    _unfinished: UnfinishedReplies
    _running: RunningReplies
    _caches: Sequence[Callable[[], object]]
    """Each drops one. Any of them may hold the text."""
    _index: Index
    _feeds: Sequence[IndexFeed]
    _backup: Backup
    _indexer: Indexer

    @property
    def was_cut_short(self) -> bool:
        return (self._store.local(_PURGED) or 0) != self._store.erasures

    def follow(self) -> set[str]:
        """Erase what was made from erased rows. Returns the conversations that lost a message."""
        return follow_erasures(self._store, self._conversations)

    def finish(self, conversations: Iterable[str] = ()) -> None:
        """After every erasure. If another program is reading one of the files, the indexer tries again."""
        self._unfinished.recover()
        for conversation in {*conversations, *self.follow()}:
            if reply := self._running.find(conversation):
                reply.stop()
            for key in (history_start_key, pins_key):
                self._store.set_local(key(conversation), None)
        for drop in self._caches:
            with suppress(LunaError):  # she is closing, and the rest must still be done
                drop()
        erasures = self._store.erasures
        self._index.db.notice_deletion()
        for feed in self._feeds:
            feed.purge()
        self._index.db.scrub_if_due()
        self._store.scrub()
        self._backup.scrub()
        self._store.set_local(_PURGED, erasures)
        self._indexer.wake()

    def notes_gone(self, paths: list[str], shared: bool, quotations: bool) -> None:
        store = self._store
        chats = self._conversations.blank(holding_passages(store, paths) if quotations else ())
        if erase_notes(store, paths, shared=shared, quotations=quotations) or chats:
            self.finish(chats)

    def erase_rows(self) -> set[str]:
        """Every one. Returns the conversations that there were."""
        store = self._store
        conversations = store.ids("conversation")
        with store.transaction():
            for kind in _ERASED_WHOLE:
                for row in store.ids(kind):
                    store.erase(kind, row)
        return conversations
