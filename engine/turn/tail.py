"""What rides in her prompt's last message, ahead of the user's words. None of it enters the history.

The preface is known before the message is, so it is read while the user types. Hints on her manner are fitted
to the time that this device takes to read them. What she recalls is limited only by the context.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from engine.clock import Clock
from engine.errors import StoreError
from engine.inference.seam import Abilities, ChatMessage, capable
from engine.memory.episodes import Episodes
from engine.memory.learned import Item
from engine.memory.lessons import Lessons
from engine.memory.recipes import Recipes
from engine.persona.capsule import Capsule
from engine.persona.character import Character
from engine.turn.needs import LARGE
from engine.turn.prompts import confidence_note, is_challenge, prompts
from engine.turn.recall import follows_up, worded
from engine.turn.work import Work
from engine.types import Message

SECONDS = 2.0
_UNMEASURED = 200.0  # tokens a second. A seeded turn assumes it too, so that it repeats
_LEAST = 64  # tokens
_JUST_SAID = 200  # characters
_TAKES_A_HINT = 2 * 10**9  # parameters
_RANKS = (
    "just_said",
    "confidence",
    "lesson",
    "recipe",
    "manner",
    "time",
    "situation",
    "episode",
    "mood",
    "example",
    "ambient",
)
"""What gets the room first, after facts and notes."""
_HINTS = ("mood", "example", "ambient")
_MOST_OF_CONTEXT = 0.4
_COACHING = ("confidence", "lesson", "manner", "mood", "example", "ambient")


@dataclass(frozen=True)
class Part:
    kind: str
    text: str
    item: Item | None = None


def tokens_in(text: str) -> float:
    """An estimate: asking the model could mean crossing a network."""
    return len(text.encode()) / 3.5


def joined(parts: Sequence[Part]) -> str:
    return "".join(f"{part.text}\n\n" for part in parts)


def _takes_a_hint(abilities: Abilities) -> bool:
    """A smaller model recites what it is told of its mood."""
    return abilities.parameters is None or abilities.parameters >= _TAKES_A_HINT


def _part(kind: str, item: Item | None = None, /, **values: str) -> Part:
    return Part(kind, prompts()[kind].format(**values), item)


class Tail:
    def __init__(
        self, character: Character, clock: Clock, lessons: Lessons, episodes: Episodes, recipes: Recipes
    ) -> None:
        self.character = character
        self.read: Sequence[Part] = ()
        """The preface that the model has read ahead."""
        self._on = character.behaviour.on
        self._clock = clock
        self._lessons = lessons
        self._episodes = episodes
        self._recipes = recipes

    def preface(self, capsule: Capsule, previous: Message | None, text: str = "") -> list[Part]:
        """A model answers a note instead of the message, so it gets only those that bear on it."""
        if capsule.task:
            return []
        her, parts = self.character, []
        if is_challenge(text) and (note := confidence_note(previous)):
            parts.append(Part("confidence", note))
        if self._on("personality") and (manner := her.personality.manner()):
            parts.append(_part("manner", manner=manner))
        if self._on("ambient") and previous and (thoughts := her.ambient.current(previous.id)):
            parts.append(_part("ambient", thoughts=" ".join(thoughts)))
        if (shown := her.behaviour.get("situation")) != "off":
            *device, time = her.situation.readings()
            wanted = [each for each in (*device, time) if shown == "always" or each.bears_on(text)]
            if lines := [each.line for each in wanted if each is not time]:
                parts.append(_part("situation", readings="\n".join(lines)))
            parts += [_part("time", reading=time.line)] * (time in wanted)
        return parts

    def opening(self, work: Work, abilities: Abilities) -> str:
        """It leaves in `work` what she was in fact told."""
        text, speed = work.question.text, abilities.reading_speed if work.options.seed is None else None
        in_time = max(SECONDS * (speed or _UNMEASURED) - tokens_in(text), _LEAST)
        room = abilities.context * _MOST_OF_CONTEXT
        facts = list(work.bearing)
        while len(facts) > 1 and tokens_in(worded(facts, [], work.project)) > room:
            work.facts.remove(facts.pop())
        work.bearing, work.recalled = facts, worded(facts, work.passages, work.project)
        spent = tokens_in(work.recalled)
        parts = self.preface(work.capsule, work.previous, text)
        ahead = list(self.read) if work.options.seed is None else []
        free = [part for part, read in zip(parts, ahead, strict=False) if part == read]
        with suppress(StoreError):  # a damaged index need not cost the reply
            parts += self._bearing(work, abilities)
        if work.uncoached:
            parts = [each for each in parts if each.kind not in _COACHING]
        for part in sorted(
            (each for each in parts if each not in free), key=lambda each: _RANKS.index(each.kind)
        ):
            if spent + tokens_in(part.text) <= (min(in_time, room) if part.kind in _HINTS else room):
                spent += tokens_in(part.text)
            else:
                parts.remove(part)
        work.told = [
            {"kind": each.kind, "id": each.item.id, "text": each.item.text} for each in parts if each.item
        ]
        work.coaching = joined([each for each in parts if each.kind in _COACHING])
        work.evidence["this device's readings"] = joined(
            [each for each in parts if each.kind in ("situation", "time")]
        )
        return joined(parts) + work.recalled

    def shots(self, work: Work) -> list[ChatMessage]:
        """A task's examples are given as turns, which even a tiny model follows."""
        shown = (
            work.capsule.examples_for(work.question.text)
            if work.capsule.task and self._on("examples")
            else []
        )
        return [
            message
            for each in shown
            for message in (ChatMessage("user", each.user), ChatMessage("assistant", each.reply))
        ]

    def recipes(self, work: Work, tools: Sequence[str]) -> Iterator[Part]:
        """Those that can be followed with these tools."""
        if tools and self._on("recipes") and "lessons" in work.capsule.memory:
            for recipe in self._recipes.bearing_on(work.question.text):
                if all(step["name"] in tools for step in recipe.steps):
                    yield _part("recipe", recipe, request=recipe.text, steps=recipe.words())

    def _bearing(self, work: Work, abilities: Abilities) -> Iterator[Part]:
        text, capsule, able = work.question.text, work.capsule, capable(abilities)
        last, told = work.previous, work.passages or work.bearing or capsule.task
        # A small model's history leaves out what code said. A reply about memory may name what is forgotten.
        if not able and last and last.by_code and last.kind != "memory" and not told and follows_up(text):
            yield _part("just_said", said=last.text[:_JUST_SAID])
        if _takes_a_hint(abilities) and not capsule.task:
            if work.mood != "neutral":
                yield _part("mood", mood=work.mood)
            # A smaller one takes the example's details for the user's.
            shown = self._on("examples") and work.kind == "open" and (abilities.parameters or LARGE) >= LARGE
            for example in capsule.examples_for(text) if shown else ():
                yield _part("example", user=example.user, reply=example.reply)
        if (
            self._on("episodes")
            and "episodes" in capsule.memory
            and work.kind in ("open", "memory", "project")
        ):
            for episode in self._episodes.bearing_on(text, work.question.conversation):
                if able:
                    yield _part("episode", episode, day=episode.day(self._clock()), episode=episode.text)
                elif plain := episode.statement(text):
                    yield Part("episode", prompts()["plain_episode"].format(episode=plain), episode)
        yield from self.recipes(work, work.shown_tools)
        if self._on("lessons") and "lessons" in capsule.memory:
            for lesson in self._lessons.bearing_on(text, capsule.name, closely=not able):
                yield _part("lesson", lesson, lesson=lesson.text)
