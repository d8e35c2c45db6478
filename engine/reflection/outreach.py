"""Writing first: a private thought, then a decision, and only then a message."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from engine.behaviour import Behaviour
from engine.clock import Clock
from engine.errors import LinkError, ModelError
from engine.guest import GuestMode
from engine.memory.conversations import Conversations, taking_up
from engine.memory.episodes import AWAY, Episodes
from engine.memory.projects import Projects
from engine.memory.thoughts import Deliberation, Thoughts
from engine.persona.wording import checked_line
from engine.prompt.texts import prompts
from engine.reflection.private_questions import Questioner
from engine.store.store import Store
from engine.types import Message

EVERY = timedelta(hours=6)
_STALLED = timedelta(days=7)
_MOST_THOUGHTS, _LOOKED_AT = 3, 200


@dataclass(frozen=True)
class Subject:
    id: str
    words: str
    question: str
    """The message, as a rule makes it."""
    messages: tuple[str, ...] = ()


@dataclass(frozen=True)
class Ping:
    thought: str = ""
    held: str = ""
    """Why she sent nothing."""
    message: Message | None = None


class Outreach:
    def __init__(
        self,
        store: Store,
        clock: Clock,
        behaviour: Behaviour,
        guest_mode: GuestMode,
        conversations: Conversations,
        episodes: Episodes,
        projects: Projects,
        thoughts: Thoughts,
    ) -> None:
        self.on_message: Callable[[Message], None] = lambda _: None
        self._store = store
        self._clock = clock
        self._behaviour = behaviour
        self._guest_mode = guest_mode
        self._conversations = conversations
        self._episodes = episodes
        self._projects = projects
        self._thoughts = thoughts

    @property
    def due(self) -> bool:
        if not self._behaviour.on("reaching_out") or not (last := self._conversations.last_reply()):
            return False
        return self._since(last.time) >= AWAY and all(
            self._since(each.time) >= EVERY for each in self._thoughts.all(1)
        )

    def deliberate(self, ask: Questioner) -> Ping:
        log = self._thoughts.all(_LOOKED_AT)
        if barred := self._barred(log):
            return Ping(held=barred)
        if not (subject := self._subject(log)):
            return Ping(held="There is nothing to take up.")
        thought, held, words = subject.words, "No model was at hand to decide.", ""
        with suppress(ModelError, LinkError):
            thought = (
                checked_line(ask(prompts()["think"].format(subject=subject.words)), subject.words) or thought
            )
            decided = ask(prompts()["decide"].format(thought=thought), any_model=True)
            held = "" if decided.strip(" .*\n") == "SEND" else "She did not decide to send it."
            words = (
                ""
                if held
                else checked_line(ask(prompts()["reach"].format(subject=subject.words)), subject.words)
            )
        own = words.endswith("?")
        with self._store.transaction():
            message = (
                None
                if held
                else self._conversations.begin_unprompted(
                    words if own else subject.question,
                    taking_up(subject.id, subject.messages),
                    ask.model if own else None,
                )
            )
            self._thoughts.add(thought, subject.id, subject.messages, held, message.id if message else None)
        if message:
            self.on_message(message)
        return Ping(thought, held, message)

    def _barred(self, log: list[Deliberation]) -> str:
        now, quiet = self._clock(), self._behaviour.get("quiet_hours")
        if self._guest_mode.on:
            return "Guest mode is on."
        if quiet != "off":
            start, end = map(int, quiet.split("-"))
            if (now.hour - start) % 24 < (end - start) % 24:
                return "These are quiet hours."
        today = sum(
            bool(each.sent) and datetime.fromisoformat(each.time).astimezone(now.tzinfo).date() == now.date()
            for each in log
        )
        return (
            "She has sent all that she may today."
            if today >= int(self._behaviour.get("daily_messages"))
            else ""
        )

    def _subject(self, log: list[Deliberation]) -> Subject | None:
        now, found = self._clock(), []
        if self._behaviour.on("episodes") and (episode := self._episodes.loose_end()):
            words = f"They said {episode.day(now)}, “{episode.loose_end}”"
            found.append(Subject(episode.id, words, episode.asking(now), episode.messages))
        for project in self._projects.all():
            touched = max(change.stamp for change in self._store.changes(project.id)) / 1e6
            if (
                project.status == "active"
                and project.next_step
                and now.timestamp() - touched >= _STALLED.total_seconds()
            ):
                step = project.next_step.rstrip(".")
                words = f"The next step of their project {project.name} is “{step}”."
                found.append(
                    Subject(project.id, words, f"How is {project.name} going? The next step was “{step}”.")
                )

        def open_(subject: Subject) -> bool:
            own = [each for each in log if each.subject == subject.id]
            return len(own) < _MOST_THOUGHTS and not any(each.sent for each in own)

        return next(filter(open_, found), None)

    def _since(self, time: str) -> timedelta:
        return self._clock() - datetime.fromisoformat(time)
