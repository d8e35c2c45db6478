"""Short notes that go ahead of the user's words: the time, her mood, a lesson. None enters the history."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from engine.behaviour import Behaviour
from engine.clock import Clock
from engine.memory.episodes import Episodes
from engine.memory.learned import Item
from engine.memory.lessons import Lessons
from engine.memory.recipes import Recipes
from engine.persona.ambient import Ambient
from engine.persona.persona import Persona
from engine.persona.personality import Personality
from engine.persona.situation import Situation
from engine.prompt.inputs import TurnInput
from engine.prompt.recall import Context, follows_up
from engine.prompt.texts import confidence_note, is_challenge, prompts
from engine.runtime.policy import ModelPolicy
from engine.types import Kind, Message

_JUST_SAID = 200  # characters


@dataclass(frozen=True)
class Part:
    kind: str
    text: str
    item: Item | None = None


def joined(parts: Sequence[Part]) -> str:
    return "".join(f"{part.text}\n\n" for part in parts)


def _part(kind: str, item: Item | None = None, /, **values: str) -> Part:
    return Part(kind, prompts()[kind].format(**values), item)


@dataclass(frozen=True)
class Guidance:
    _behaviour: Behaviour
    _clock: Clock
    _personality: Personality
    _situation: Situation
    _ambient: Ambient
    _lessons: Lessons
    _episodes: Episodes
    _recipes: Recipes

    def preface(self, persona: Persona, previous: Message | None, text: str = "") -> list[Part]:
        """Most of it is known before the message is. A model would answer a note that does not bear on it."""
        if persona.task:
            return []
        on, parts = self._behaviour.on, []
        if is_challenge(text) and (note := confidence_note(previous)):
            parts.append(Part("confidence", note))
        if on("personality") and (manner := self._personality.manner()):
            parts.append(_part("manner", manner=manner))
        if on("ambient") and previous and (thoughts := self._ambient.current(previous.id)):
            parts.append(_part("ambient", thoughts=" ".join(thoughts)))
        if (shown := self._behaviour.get("situation")) != "off":
            *device, time = self._situation.readings()
            wanted = [each for each in (*device, time) if shown == "always" or each.bears_on(text)]
            if lines := [each.line for each in wanted if each is not time]:
                parts.append(_part("situation", readings="\n".join(lines)))
            parts += [_part("time", reading=time.line)] * (time in wanted)
        return parts

    def recipes(self, turn: TurnInput, tools: Sequence[str]) -> Iterator[Part]:
        """Those that can be followed with these tools."""
        if tools and self._behaviour.on("recipes") and "lessons" in turn.persona.memory:
            for recipe in self._recipes.bearing_on(turn.text):
                if all(step["name"] in tools for step in recipe.steps):
                    yield _part("recipe", recipe, request=recipe.text, steps=recipe.words())

    def for_message(
        self, turn: TurnInput, kind: Kind, context: Context, policy: ModelPolicy, tools: Sequence[str]
    ) -> Iterator[Part]:
        on, text, persona, last = self._behaviour.on, turn.text, turn.persona, turn.previous
        told = context.passages or context.facts or persona.task
        # A small model's history leaves out what code said. A reply about memory may name what is forgotten.
        if (
            not policy.capable
            and last
            and last.by_code
            and last.kind != "memory"
            and not told
            and follows_up(text)
        ):
            yield _part("just_said", said=last.text[:_JUST_SAID])
        if policy.takes_hints and not persona.task and turn.mood != "neutral":
            yield _part("mood", mood=turn.mood)
        if policy.sees_examples and not persona.task and on("examples") and kind == "open":
            yield from (
                _part("example", user=each.user, reply=each.reply) for each in persona.examples_for(text)
            )
        if on("episodes") and "episodes" in persona.memory and kind in ("open", "memory", "project"):
            for episode in self._episodes.bearing_on(text, turn.question.conversation):
                if policy.capable:
                    yield _part("episode", episode, day=episode.day(self._clock()), episode=episode.text)
                elif plain := episode.statement(text):
                    yield Part("episode", prompts()["plain_episode"].format(episode=plain), episode)
        yield from self.recipes(turn, tools)
        if on("lessons") and "lessons" in persona.memory:
            for lesson in self._lessons.bearing_on(text, persona.name, closely=not policy.capable):
                yield _part("lesson", lesson, lesson=lesson.text)
