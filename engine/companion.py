"""The Companion: the way in to every part, and where turns start."""

import shutil
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from datetime import datetime
from pathlib import Path
from typing import Self

from engine.clock import Clock, default_clock
from engine.commands.route import Route
from engine.errors import DiskFullError, InputError, LunaError, MessageTooLongError, NoModelError, StoreError
from engine.files import is_full
from engine.inference.saved import delete_saved
from engine.link.desktop import Desktop
from engine.links import Links
from engine.machine import Machine
from engine.memory.conversations import plain_text, taking_up
from engine.mind import Mind
from engine.paths import Paths
from engine.reflection.reflection import Reflection
from engine.store.store import Store
from engine.turn.recall import given_notes
from engine.turn.reply import Reply
from engine.turn.rounds import Start
from engine.turn.running import Running
from engine.turn.slot import Load
from engine.turn.unfinished import Unfinished
from engine.turn.work import Options, Work
from engine.types import Alternative, Message, Token, Turn
from engine.workings import Workings

MAX_MESSAGE = 200_000
"""Characters in one message."""
_SAVE_CACHE_AFTER = 20.0  # seconds of quiet: the cache is large, and a phone's storage wears
_READ_AGAIN = 45.0  # seconds, well within those for which a reading stands
# The last is for any that has no chat.
_ERASED_WHOLE = ("conversation", "fact", "project", "reminder", "lesson", "trait", "persona", "message")
_USUAL = Options()


class Companion:
    """Luna, on one data folder. Close her, or use `with`, so that the prompt cache is saved.

    `home` and `models` default to LUNA_HOME and LUNA_MODELS, then to the platform's folders.
    """

    def __init__(
        self,
        home: str | Path | None = None,
        models: str | Path | None = None,
        *,
        clock: Clock | None = None,
        load: Load | None = None,
        _host: Machine | None = None,
    ) -> None:
        self.clock = clock or default_clock()
        self.paths = _host.paths if _host else Paths.find(home, models)
        self.is_guest = _host is not None
        if not _host and is_full(self.paths.home):
            self._make_room()
        self._store = store = Store(None if _host else self.paths.database, self.clock)
        self._machine = machine = _host or Machine(self.paths, self.clock, load, lambda: store.erasures)
        self.settings, self.behaviour, self.models = machine.settings, machine.behaviour, machine.models
        self.guest_mode = machine.guest_mode
        self._worker, self._slot, self._running = machine.worker, machine.slot, Running()
        self._mind = mind = Mind(machine, store, self.clock, self._busy, self._erased, guest=self.is_guest)
        self.conversations, self.history, self.insights = mind.conversations, mind.history, mind.insights
        self.reminders, self.actions, self.transfer = mind.reminders, mind.actions, mind.transfer
        self.facts, self.projects, self.notes = mind.facts, mind.projects, mind.notes
        self.archive, self.index, self.backup = mind.archive, mind.indexer, mind.backup
        self.lessons, self.episodes, self.recipes = mind.lessons, mind.episodes, mind.recipes
        self.thoughts, her = mind.thoughts, mind.character
        self.personas, self.personality = her.personas, her.personality
        self.situation, self.ambient = her.situation, her.ambient
        self._prepared: tuple[str | None, Options, float] | None = None
        self._workings = Workings(
            machine, mind, self.clock, self._make_room, self._warm_again, guest=self.is_guest
        )
        self._sending = threading.Lock()
        self._unfinished = Unfinished(
            None if _host else self.paths.unfinished, self.conversations, self.history
        )
        self.tools, self._loop = self._workings.tools, self._workings.loop
        self.notes.joins = lambda text: given_notes(self.route(text))
        self._links = (
            None if _host else Links(machine, mind, self.clock, self._busy, lambda: self._erased(()))
        )
        self._unfinished.recover()
        if mind.scrub_was_cut_short:
            with suppress(StoreError):  # on a full disk, she must still open
                self._erased(())

    @property
    def links(self) -> Links:
        """Pairing, sync, snapshots and API tokens."""
        if self._links is None:
            raise InputError("A guest has no devices.")
        return self._links

    @property
    def reflection(self) -> Reflection:
        """Lessons, episodes and tidying, and whether to write first."""
        if self._workings.reflection is None:
            raise InputError("She keeps nothing of a guest's to reflect on.")
        return self._workings.reflection

    @property
    def desktop(self) -> Desktop:
        """The one that this device is paired with. A guest may use its model too."""
        return self._machine.desktop

    @property
    def device_name(self) -> str:
        return self._machine.me.name

    @property
    def place(self) -> int:
        """How far the store's changes have come. A form notes it as it opens, for `as_of`."""
        return self._store.head

    def as_of(self, place: int) -> AbstractContextManager[None]:
        """An edit in this block conflicts with any that was made after `place`, and does not replace it."""
        return self._store.as_of(place)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop any reply, keeping what she had written, and save the prompt cache."""
        self._workings.asking.close()
        self._running.close()
        if self._links:
            self._links.sync.close()
        self._mind.indexer.close()
        if self.is_guest:
            with suppress(LunaError):
                self._worker.interrupt_idle()
                self._worker.cancel_idle("warm")
                self._worker.call(lambda _: self._slot.forget(), threading.Event())
        else:
            self._machine.close()
        self._mind.close()
        self._store.close()

    def guest(self) -> "Companion":
        """A Companion on the same models that sees nothing of this one's, and keeps nothing once closed."""
        return Companion(clock=self.clock, _host=self._machine)

    def send(self, text: str, conversation: str | None = None, options: Options = _USUAL) -> Reply:
        """Save a message and start her reply. With no conversation, it begins a new one."""
        sent, conversation = time.perf_counter(), conversation or None
        if conversation:
            self.conversations.get(conversation)
        text = self._accepted(text, options, conversation, lambda: self._leaf(conversation))
        with self._sending:  # so that turns run in the order in which they were saved
            question = self._save(text, conversation, lambda: self._leaf(conversation))
            return self._start(question, options, sent, self._loop.run)

    def edit(self, message: str, text: str, options: Options = _USUAL) -> Reply:
        """Send `text` in place of one of the user's messages. The old branch stays."""
        sent, old = time.perf_counter(), self.conversations.message(message)
        if old.role != "user":
            raise InputError("Only your own messages can be edited.")
        text = self._accepted(text, options, old.conversation, lambda: old.parent)
        question = self._save(text, old.conversation, lambda: old.parent)
        return self._start(question, options, sent, self._instead_of(old))

    def retry(self, message: str, options: Options = _USUAL) -> Reply:
        """Answer again, given the user's message or her reply to it. The old reply stays."""
        question = self._question(message)
        return self._start(question, options, time.perf_counter(), self._instead_of(question))

    def continue_from(self, reply: str, token: int, alternative: int, options: Options = _USUAL) -> Reply:
        """Write a reply again with one of a token's runners-up in its place. The old reply stays."""
        turn = self.history.turn(reply)
        if not (0 <= token < len(turn.tokens) and 0 <= alternative < len(turn.tokens[token].alternatives)):
            raise InputError(f"That reply has no runner-up {alternative} for token {token}.")
        old = turn.tokens[token]
        others = list(old.alternatives)
        pick = others.pop(alternative)
        if "\ufffd" in pick.text:
            raise InputError("That runner-up is only part of a character, so she cannot go on from it.")
        others = sorted([*others, Alternative(old.text, old.p)], key=lambda other: -other.p)
        picked = [Token(pick.text, pick.p, tuple(others), picked=True)] if pick.text else []
        thinking = turn.rounds[-1].thinking if turn.rounds else ""
        start = Start((*turn.tokens[:token], *picked), thinking, complete=not pick.text)
        return self._start(
            self._question(reply),
            options,
            time.perf_counter(),
            lambda work: self._loop.carry_on(work, turn, start),
        )

    def route(self, text: str, now: datetime | None = None) -> Route:
        """How a message that began a conversation would be handled. It changes nothing."""
        return self._workings.router.route(_checked(text), now or self.clock())

    def recalled(self, text: str) -> str:
        """What she would be told of the user along with that message."""
        return self._workings.recall.for_program(text[:2000], self.personas.get())

    def replying(self, conversation: str) -> Reply | None:
        """The reply that this process is writing in a conversation, if there is one."""
        return self._running.find(conversation)

    def prepare(self, conversation: str | None = None, options: Options = _USUAL) -> None:
        """In the background, load the model and read a conversation, ready for its next message."""

        def warm(stop: threading.Event) -> None:
            self._machine.bank.warm()
            self._workings.router.warm(self.clock(), stop)
            if not stop.is_set():
                leaf = self._leaf(conversation)
                self._workings.speaker.warm(
                    conversation, self.conversations.message(leaf) if leaf else None, options, stop
                )
            self._machine.urgency.warm(stop)

        self._prepared = conversation, options, time.monotonic()
        self.index.wake()
        self._worker.interrupt_idle()
        self._worker.when_idle("warm", warm)
        self._worker.when_idle("save", lambda _: self._slot.persist(), after=_SAVE_CACHE_AFTER)

    def typing(self, conversation: str | None = None, options: Options = _USUAL) -> None:
        """Call it at any keystroke. Idle work stops, and she reads what she can ahead of the message."""
        self._workings.asking.give_way()
        last = self._prepared
        if not self._running.busy and (
            not last or last[0] != conversation or time.monotonic() - last[2] > _READ_AGAIN
        ):
            self.prepare(conversation, options)

    def greet(self) -> Message | None:
        """If the user has been away and left a loose end, take it up in a new conversation."""
        with self._store.transaction():
            capsule = self.personas.get()
            wanted = self.behaviour.on("episodes") and "episodes" in capsule.memory and not capsule.task
            if wanted and (episode := self.episodes.to_greet_with()):
                return self.conversations.begin_unprompted(
                    episode.greeting(self.clock()), taking_up(episode.id, episode.messages)
                )
        return None

    @property
    def writing(self) -> bool:
        """Whether a reply is on its way, a guest's included."""
        return self._running.busy or self._worker.writing

    def save_cache(self) -> None:
        """In the background, once any reply is done.

        It is for when the process may be ended without notice.
        """
        self._worker.when_idle("save", lambda _: self._slot.persist())

    def settle(self) -> None:
        """Wait for replies, and for the reading that follows them."""
        self._running.settle()
        self._worker.settle()
        self._mind.gleaning.when_due()

    def erase_everything(self) -> None:
        """Every conversation, fact, project, reminder and persona, and all that she has read or learned.

        Settings and models stay.
        """
        conversations = self._store.ids("conversation")
        with self._store.transaction():
            for kind in _ERASED_WHOLE:
                for row in self._store.ids(kind):
                    self._store.erase(kind, row)
        self.notes.folders.clear()
        if not self.is_guest:
            self._mind.backup.delete()
            self.links.recovery.erase(even_on_offer=True)
            for copies in (self.paths.file_backups, self.paths.lab):
                shutil.rmtree(copies, ignore_errors=True)
        self._erased(conversations)

    def unload(self) -> None:
        """Give the model's memory back once any reply is done. The next message loads it again."""
        self._worker.submit(lambda _: self._slot.unload())
        self._worker.settle()
        self._machine.places.last = None

    def _warm_again(self) -> None:
        if self._prepared:
            self.prepare(*self._prepared[:2])

    def _busy(self) -> bool:
        return self._running.busy or self._worker.busy

    def _leaf(self, conversation: str | None) -> str | None:
        return self.conversations.leaf(conversation) if conversation else None

    def _accepted(
        self, text: str, options: Options, conversation: str | None, parent: Callable[[], str | None]
    ) -> str:
        text = _checked(text)
        self._workings.asking.give_way()
        self._running.give_way(conversation)
        capsule = self.personas.get(options.persona)
        try:
            options.applied_to(self._machine.places.check(options.model))  # refuse bad ones now
        except NoModelError:
            previous = self._loop.reply_at(parent())
            route = self._loop.route(text, previous, capsule)
            if options.model or not (route.act or route.caution):  # commands and advice need no model
                raise
        return text

    def _save(self, text: str, conversation: str | None, parent: Callable[[], str | None]) -> Message:
        def add() -> Message:
            with self._store.transaction():
                return self.conversations.add("user", text, conversation=conversation, parent=parent())

        try:
            return add()
        except DiskFullError:
            self._make_room()
            return add()

    def _question(self, message: str) -> Message:
        found = self.conversations.message(message)
        if found.role != "user" and found.parent:
            found = self.conversations.message(found.parent)
        if found.role != "user":
            raise InputError("She wrote that unprompted, so there is no message to answer again.")
        return found

    def _start(
        self, question: Message, options: Options, sent: float, answer: Callable[[Work], Turn]
    ) -> Reply:
        reply, capsule = Reply(question), self.personas.get(options.persona)
        self._workings.asking.give_way()

        def run() -> Turn:
            self._worker.interrupt_idle()
            reply.message = self.conversations.message(question.id)  # a reply may have come in above it
            work, erasures = (
                Work(reply, options, sent, capsule, self.tools, self.actions),
                self._store.erasures,
            )
            try:
                with self._unfinished.keeping(work):
                    try:
                        turn = answer(work)
                    except Exception:
                        self._loop.keep_words(work)
                        raise
            finally:
                if erasures != self._store.erasures and self._mind.follow_erasures():
                    self._erased(())  # her reply repeated what was erased as she wrote it
            if turn.model or self._slot.loaded:
                self.prepare(question.conversation, options)
            self.index.wake()
            return turn

        return self._running.start(reply, run)

    def _instead_of(self, question: Message) -> Callable[[Work], Turn]:
        """A command that is sent again takes the place of the first, and does not add to it."""

        def take_back(route: Route) -> None:
            for reply in self.conversations.replies(question.id) if route.when else ():
                for action in self.actions.of(reply.id) if reply.by_code else ():
                    with suppress(InputError):
                        self.actions.undo(action.id)

        return lambda work: self._loop.run(work, take_back)

    def _make_room(self) -> None:
        delete_saved(self.paths.prompt_cache)
        delete_saved(self.paths.prefix_cache)

    def _erased(self, conversations: Iterable[str]) -> None:
        """Prompt caches hold conversations, facts and projects, so an erase drops them all."""
        self._unfinished.recover()
        for conversation in {*conversations, *self._mind.follow_erasures()}:
            if reply := self.replying(conversation):
                reply.stop()
            self._workings.window.forget(conversation)
        delete_saved(self.paths.prompt_cache)
        with suppress(LunaError):  # she is closing, and the scrub must still be done
            self._worker.submit(lambda _: self._slot.forget())
        self._mind.scrub()


def _checked(text: str) -> str:
    if len(text) > MAX_MESSAGE:
        raise MessageTooLongError(
            f"That message is too long: {len(text):,} characters, and the limit is {MAX_MESSAGE:,}."
        )
    if not (text := plain_text(text)):
        raise InputError("The message is empty.")
    return text
