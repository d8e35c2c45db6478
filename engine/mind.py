"""Everything that she remembers of one person, wired together.

A guest's is held in memory, and starts empty.
"""

import time
from collections.abc import Callable, Iterable

from engine.clock import Clock
from engine.machine import Machine
from engine.memory.actions import Actions
from engine.memory.archive import Archive
from engine.memory.cascade import follow_erasures
from engine.memory.conflicts import Conflicts
from engine.memory.conversations import Conversations
from engine.memory.episodes import Episodes
from engine.memory.facts import Facts
from engine.memory.gleaning import Gleaning
from engine.memory.history import History
from engine.memory.insights import Insights
from engine.memory.lessons import Lessons
from engine.memory.passages import erase_notes, holding_passages
from engine.memory.projects import Projects
from engine.memory.recipes import Recipes
from engine.memory.reminders import Reminders
from engine.memory.summaries import Summaries
from engine.memory.thoughts import Thoughts
from engine.memory.transfer import Transfer
from engine.notes.copies import Copies
from engine.notes.folders import Folders
from engine.notes.notes import Notes
from engine.notes.quotes import Quotes
from engine.persona.character import Character
from engine.search.database import Database
from engine.search.hybrid import Search
from engine.search.index import Index
from engine.search.indexer import Indexer
from engine.store.backup import Backup
from engine.store.store import Store
from engine.store.upkeep import Upkeep

_PURGED = "purged"
_UPKEEP_ON_CLOSING = 0.3  # seconds


class Mind:
    def __init__(
        self,
        machine: Machine,
        store: Store,
        clock: Clock,
        busy: Callable[[], bool],
        on_erase: Callable[[Iterable[str]], None],
        *,
        guest: bool,
    ) -> None:
        """`on_erase` is given the conversations that lost text, and is called after every erasure."""
        switch, paths = machine.behaviour.get, machine.paths
        self.store = store
        self._on_erase = on_erase
        self.conversations = Conversations(store, clock, on_erase)
        self.reminders = Reminders(store, clock, lambda: on_erase(()))
        self.actions = Actions(store, clock)
        self.history = History(store, self.conversations, self.actions)
        self.insights = Insights(store, clock)
        self.index = Index(
            Database(None if guest else paths.index), machine.embeddings, lambda: switch("vectors")
        )
        search = Search(self.index, machine.reranking, lambda: switch("reranker") == "on")
        self.facts = Facts(store, clock, self.conversations, search, lambda: on_erase(()))
        self.transfer = Transfer(store, clock, self.conversations, self.facts, paths.home)
        self.projects = Projects(store, clock, lambda: on_erase(()))
        self.archive = Archive(store, search, self.facts)
        self.summaries = Summaries(store, self.conversations, self.facts)
        self.gleaning = Gleaning(
            store, clock, self.conversations, self.facts, lambda: not guest and switch("noticing") == "on"
        )
        learned = store, clock, self.facts, lambda: on_erase(())
        self.lessons, self.recipes, self.thoughts = Lessons(*learned), Recipes(*learned), Thoughts(*learned)
        self.episodes = Episodes(*learned, self.conversations, search)
        self.character = Character(
            store,
            clock,
            machine.settings,
            self.conversations,
            self.facts,
            self.reminders,
            lambda: on_erase(()),
        )
        self.indexer = Indexer(self.index, busy)
        folders = (
            Folders(self.index, None, paths.home)
            if guest
            else Folders(
                self.index, machine.settings, paths.home, Copies(paths.copied_notes), self._notes_gone
            )
        )
        self.notes = Notes(folders, search, self.indexer)
        self.conflicts = Conflicts(store, clock)
        self.quotes = Quotes(self.notes, search)
        self.indexer.sources = {
            "fact": self.facts.finder.feed.steps,
            "episode": self.episodes.feed.steps,
            "note": self.notes.folders.scan,
            "message": self.archive.feed.steps,
        }
        self.indexer.scrub = store.scrub
        self.backup = Backup(store, paths.backups, clock)
        self.upkeep = None if guest else Upkeep(store, self.backup, machine.behaviour, clock)
        self.indexer.chores += [self.gleaning.when_due, lambda: self._keep_up(self.indexer.give_way)]

    @property
    def scrub_was_cut_short(self) -> bool:
        return (self.store.local(_PURGED) or 0) != self.store.erasures

    def follow_erasures(self) -> set[str]:
        """Returns the conversations that lost a message."""
        return follow_erasures(self.store, self.conversations)

    def scrub(self) -> None:
        """Get erased text out of both files now.

        If another program is reading one, the indexer tries again.
        """
        erasures = self.store.erasures
        self.index.db.notice_deletion()
        self.facts.finder.feed.purge()
        self.archive.feed.purge()
        self.episodes.feed.purge()
        self.character.ambient.clear()
        self.index.db.scrub_if_due()
        self.store.scrub()
        self.backup.scrub()
        self.store.set_local(_PURGED, erasures)
        self.indexer.wake()

    def close(self) -> None:
        self.indexer.close()
        self.index.db.close()
        # For whoever uses only the command line, this is the one idle moment.
        deadline = time.monotonic() + _UPKEEP_ON_CLOSING
        self._keep_up(lambda: time.monotonic() < deadline)

    def _keep_up(self, carry_on: Callable[[], bool]) -> None:
        if self.upkeep:
            self.upkeep.when_due(carry_on)

    def _notes_gone(self, paths: list[str], shared: bool, quotations: bool) -> None:
        chats = self.conversations.blank(holding_passages(self.store, paths) if quotations else ())
        if erase_notes(self.store, paths, shared=shared, quotations=quotations) or chats:
            self._on_erase(chats)
