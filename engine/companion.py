"""The Companion: the way in to every part, and where turns start."""

import shutil
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Self

from engine.clock import Clock, default_clock
from engine.errors import DiskFullError, InputError, LunaError, MessageTooLongError, NoModelError, StoreError
from engine.inference.saved import make_room
from engine.intents.intent import Intent
from engine.memory.conversations import plain_text, taking_up
from engine.notes.attachments import File
from engine.paths import Paths
from engine.prompt.inputs import Options, TurnInput
from engine.reflection.reflection import Reflection
from engine.runtime.loaded_model import Load
from engine.sync.desktop import Desktop
from engine.turn.reply_in_progress import Reply
from engine.turn.rewrite_from_token import RewriteFromToken
from engine.turn.stream import Stream
from engine.types import Message, Turn
from engine.wiring import Engine, Runtime, SyncServices

MAX_MESSAGE = 200_000
"""Characters in one message."""
_UPKEEP_ON_CLOSING = 0.3  # seconds
_USUAL = Options()
Answer = Callable[[TurnInput, Intent, Stream], Turn]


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
        _host: Runtime | None = None,
    ) -> None:
        self.clock = clock or default_clock()
        self.paths = _host.paths if _host else Paths.find(home, models)
        self.is_guest = _host is not None
        self._engine = engine = Engine(self.paths, self.clock, load, _host)
        runtime, data, turns = engine.runtime, engine.data, engine.turns
        self._runtime, self._data, self._turns = runtime, data, turns
        self._store, self._scheduler, self._running = data.store, runtime.scheduler, engine.running
        self.settings, self.behaviour, self.models = runtime.settings, runtime.behaviour, runtime.models
        self.guest_mode, self.tools, self.insights = runtime.guest_mode, turns.tools, data.insights
        self.calibration = runtime.calibration
        self.conversations, self.history, self.actions = data.conversations, data.history, data.actions
        self.facts = data.facts
        self.projects = data.projects
        self.notes = data.notes
        self.reminders = data.reminders
        self.archive, self.index, self.backup = data.archive, data.indexer, data.backup
        self.lessons = data.lessons
        self.episodes = data.episodes
        self.recipes = data.recipes
        self.thoughts = data.thoughts
        self.personas, self.personality = data.personas, data.personality
        self.situation, self.ambient = data.situation, data.ambient
        self.transfer, self.unread, self.doubts = data.transfer, data.unread, data.doubts
        self.attachments, self.ranking, self.training = data.attachments, data.ranking, engine.training
        self.voice = engine.voice
        self._between = engine.between
        self._sending = threading.Lock()
        data.unfinished.recover()
        if engine.eraser.was_cut_short:
            with suppress(StoreError):  # on a full disk, she must still open
                engine.eraser.finish()

    @property
    def links(self) -> SyncServices:
        """Pairing, sync, snapshots and API tokens."""
        if self._engine.sync is None:
            raise InputError("A guest has no devices.")
        return self._engine.sync

    @property
    def reflection(self) -> Reflection:
        """Lessons, episodes and tidying, and whether to write first."""
        if self._engine.reflection is None:
            raise InputError("She keeps nothing of a guest's to reflect on.")
        return self._engine.reflection

    @property
    def desktop(self) -> Desktop:
        """The one that this device is paired with. A guest may use its model too."""
        return self._runtime.desktop

    @property
    def device_name(self) -> str:
        return self._runtime.me.name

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
        self._engine.questions.close()
        self._running.close()
        if self._engine.sync:
            self._engine.sync.sync.close()
        self.index.close()
        if self.is_guest:
            with suppress(LunaError):
                self._between.stop()
                self._scheduler.interrupt_idle()
                self._scheduler.call(lambda _: self._runtime.loaded_model.forget(), threading.Event())
        else:
            self._runtime.close()
        self._data.index.db.close()
        if self._data.upkeep:  # for whoever uses only the command line, this is the one idle moment
            deadline = time.monotonic() + _UPKEEP_ON_CLOSING
            self._data.upkeep.when_due(lambda: time.monotonic() < deadline)
        self._store.close()

    def guest(self) -> "Companion":
        """A Companion on the same models that sees nothing of this one's, and keeps nothing once closed."""
        return Companion(clock=self.clock, _host=self._runtime)

    def send(
        self,
        text: str,
        conversation: str | None = None,
        options: Options = _USUAL,
        attach: Sequence[str | Path | File] = (),
        arousal: float | None = None,
    ) -> Reply:
        """Save a message, and any files, and start her reply. With no conversation, it begins a new one.

        `arousal` is what `voice.reading` made of it, if it was spoken.
        """
        sent, conversation = time.perf_counter(), conversation or None
        if conversation:
            self.conversations.get(conversation)
        files = [each if isinstance(each, File) else File.read(each) for each in attach]
        text = self._accepted(text, options, conversation, lambda: self._leaf(conversation))
        greeting = "" if conversation else self.personas.get(options.persona).greeting
        with self._sending:  # so that turns run in the order in which they were saved
            question = self._save(
                text, conversation, lambda: self._leaf(conversation), files, greeting, arousal
            )
            return self._start(question, options, sent, self._turns.pipeline.run)

    def edit(self, message: str, text: str, options: Options = _USUAL) -> Reply:
        """Send `text` in place of one of the user's messages. The old branch stays."""
        sent, old = time.perf_counter(), self.conversations.message(message)
        if old.role != "user":
            raise InputError("Only your own messages can be edited.")
        text = self._accepted(text, options, old.conversation, lambda: old.parent)
        question = self._save(text, old.conversation, lambda: old.parent)
        return self._start(question, options, sent, self._instead_of(old, edited=True))

    def retry(self, message: str, options: Options = _USUAL) -> Reply:
        """Answer again, given the user's message or her reply to it. The old reply stays."""
        question = self._question(message)
        return self._start(question, options, time.perf_counter(), self._instead_of(question))

    def continue_from(self, reply: str, token: int, alternative: int, options: Options = _USUAL) -> Reply:
        """Write a reply again with one of a token's runners-up in its place. The old reply stays."""
        carry_on = partial(
            RewriteFromToken.of(self.history.turn(reply), token, alternative).run, self._turns.continuing
        )
        return self._start(self._question(reply), options, time.perf_counter(), carry_on)

    def route(self, text: str, now: datetime | None = None) -> Intent:
        """How a message that began a conversation would be handled. It changes nothing."""
        return self._turns.router.route(_checked(text), now or self.clock())

    def recalled(self, text: str) -> str:
        """What she would be told of the user along with that message."""
        return self._turns.recall.for_program(text[:2000], self.personas.get())

    def replying(self, conversation: str) -> Reply | None:
        """The reply that this process is writing in a conversation, if there is one."""
        return self._running.find(conversation)

    def prepare(self, conversation: str | None = None, options: Options = _USUAL) -> None:
        """In the background, load the model and read a conversation, ready for its next message."""
        self.index.wake()
        self._between.prepare(conversation, options)

    def typing(self, conversation: str | None = None, options: Options = _USUAL, text: str = "") -> None:
        """Call it at any keystroke, with all that is in the box. Idle work stops, and she reads ahead."""
        self._engine.questions.give_way()
        if not self._running.busy:
            self._between.typing(conversation or None, options, text)

    def read_prompts(self, on_progress: Callable[[float], None] = lambda _: None) -> None:
        """Have the model read her fixed prompts now, and not in idle time. Progress runs from 0 to 1."""

        def read(stop: threading.Event) -> None:
            on_progress(0)
            self._turns.warm(None, _USUAL, stop)
            for share in self._turns.prefixes(None, stop):
                on_progress(share)

        self._scheduler.call(read, threading.Event())

    def greet(self) -> Message | None:
        """If the user has been away and left a loose end, take it up in a new conversation."""
        with self._store.transaction():
            persona = self.personas.get()
            wanted = self.behaviour.on("episodes") and "episodes" in persona.memory and not persona.task
            if wanted and (episode := self.episodes.to_greet_with()):
                return self.conversations.begin_unprompted(
                    episode.greeting(self.clock()), taking_up(episode.id, episode.messages)
                )
        return None

    @property
    def writing(self) -> bool:
        """Whether a reply is on its way, a guest's included."""
        return self._running.busy or self._scheduler.writing

    @property
    def in_use(self) -> bool:
        """A reply is on its way, or a message is being typed."""
        return self.writing or self._turns.drafts.going_on

    def save_cache(self) -> None:
        """In the background, once any reply is done.

        It is for when the process may be ended without notice.
        """
        self._between.save_cache()

    def settle(self) -> None:
        """Wait for replies, and for the reading and learning that follow them."""
        self._running.settle()
        self._between.settle()

    def learn_from_imports(self, wanted: bool = True) -> None:
        """Have her read imported chats for facts too, in the pauses or at `reflection.run`. False stops."""
        self.unread.read_imports(wanted)
        self._between.learn()

    def erase_everything(self) -> None:
        """Every conversation, fact, project, reminder and persona, and all that she has read or learned.

        Settings and models stay.
        """
        conversations = self._engine.eraser.erase_rows()
        self.notes.folders.clear()
        self.voice.forget_usual()
        if not self.is_guest:
            self._data.backup.delete()
            self.links.recovery.erase(even_on_offer=True)
            for copies in (self.paths.file_backups, self.paths.lab):
                shutil.rmtree(copies, ignore_errors=True)
        self._engine.eraser.finish(conversations)

    def unload(self) -> None:
        """Give the model's memory back once any reply is done. The next message loads it again."""

        def unload(_: object) -> None:
            self._between.stop()
            self._runtime.loaded_model.unload()

        self._scheduler.submit(unload)
        self._scheduler.settle()
        self._runtime.selector.last = None
        self._runtime.voice_models.close()

    def _leaf(self, conversation: str | None) -> str | None:
        return self.conversations.leaf(conversation) if conversation else None

    def _accepted(
        self, text: str, options: Options, conversation: str | None, parent: Callable[[], str | None]
    ) -> str:
        text = _checked(text)
        self._engine.questions.give_way()
        self._running.give_way(conversation)
        persona = self.personas.get(options.persona)
        try:
            options.applied_to(self._runtime.selector.check(options.model))  # refuse bad ones now
        except NoModelError:
            previous = self._turns.inputs.reply_at(parent())
            route = self._turns.router.route(text, self.clock(), previous, persona)
            if options.model or not (route.act or route.caution):  # commands and advice need no model
                raise
        return text

    def _save(
        self,
        text: str,
        conversation: str | None,
        parent: Callable[[], str | None],
        files: Sequence[File] = (),
        greeting: str = "",
        arousal: float | None = None,
    ) -> Message:
        def add() -> Message:
            with self._store.transaction():
                first = (
                    self.conversations.begin_unprompted(greeting, {"greeting": True}) if greeting else None
                )
                chat, above = (first.conversation, first.id) if first else (conversation, parent())
                details = {} if arousal is None else {"context": {"arousal": min(max(arousal, 0), 1)}}
                said = self.conversations.add("user", text, conversation=chat, parent=above, details=details)
                self.attachments.add(said, files)
                return said

        try:
            return add()
        except DiskFullError:
            make_room(self.paths)
            return add()

    def _question(self, message: str) -> Message:
        found = self.conversations.message(message)
        if found.role != "user" and found.parent:
            found = self.conversations.message(found.parent)
        if found.role != "user":
            raise InputError("She wrote that unprompted, so there is no message to answer again.")
        return found

    def _start(self, question: Message, options: Options, sent: float, answer: Answer) -> Reply:
        reply, persona, eraser = Reply(question), self.personas.get(options.persona), self._engine.eraser
        self._engine.questions.give_way()
        self._between.sent()

        def run() -> Turn:
            self._scheduler.interrupt_idle()
            # A reply may have come in above it.
            reply.message = asked = self.conversations.message(question.id)
            given = self._turns.inputs(asked, persona, options)
            intent = self._turns.router.route(asked.text, self.clock(), given.previous, persona)
            erasures = self._store.erasures
            try:
                with self._data.unfinished.keeping(given.id) as keep:
                    turn = answer(given, intent, Stream(reply, sent, keep))
            finally:
                if erasures != self._store.erasures and eraser.follow():
                    eraser.finish()  # her reply repeated what was erased as she wrote it
            if turn.model or self._runtime.loaded_model.loaded:
                self.prepare(question.conversation, options)
            self.index.wake()
            return turn

        return self._running.start(reply, run)

    def _instead_of(self, question: Message, *, edited: bool = False) -> Answer:
        """An edit takes back what the old message did. So does a reminder that is asked for again."""

        def answer(turn: TurnInput, intent: Intent, stream: Stream) -> Turn:
            for reply in self.conversations.replies(question.id) if edited or intent.when else ():
                for action in self.actions.of(reply.id)[::-1] if edited or reply.by_code else ():
                    with suppress(InputError):
                        self.actions.undo(action.id)
            if edited:
                for each in self.facts.all("candidate"):
                    if each.source == question.id:
                        self.facts.retire(each.id)
                intent = self._turns.router.route(turn.text, self.clock(), turn.previous, turn.persona)
            return self._turns.pipeline.run(turn, intent, stream)

        return answer


def _checked(text: str) -> str:
    if len(text) > MAX_MESSAGE:
        raise MessageTooLongError(
            f"That message is too long: {len(text):,} characters, and the limit is {MAX_MESSAGE:,}."
        )
    if not (text := plain_text(text)):
        raise InputError("The message is empty.")
    return text
