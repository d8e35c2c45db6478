"""Choosing what she is told besides the chat.

Hints on her manner are fitted to the time that this device takes to read them. What she recalls is limited
only by the model's context.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from engine.behaviour import Behaviour
from engine.errors import StoreError
from engine.inference.seam import ChatMessage, Request
from engine.memory.fact_records import Fact
from engine.models.profile import Profile
from engine.persona.persona import Persona
from engine.prompt.builder import Count
from engine.prompt.guidance import Guidance, Part, joined
from engine.prompt.inputs import Options, TurnInput
from engine.prompt.recall import Context, Recall, worded
from engine.runtime.generation import request_for
from engine.runtime.policy import ModelPolicy
from engine.tools.toolbox import Toolbox
from engine.types import Kind

_SECONDS = 2.0
_UNMEASURED = 200.0  # tokens a second. A seeded turn assumes it too, so that it repeats
_LEAST = 64  # tokens
_MOST_OF_CONTEXT, _MOST_FOR_TOOLS = 0.4, 0.5
_RANKS = ("just_said", "confidence", "lesson", "recipe", "manner", "time", "situation", "episode")
_HINTS = ("mood", "example", "ambient")
"""They get the room in that order, after facts and notes."""
_COACHING = ("confidence", "lesson", "manner", *_HINTS)


@dataclass(frozen=True)
class Briefing:
    """All that one turn's prompts hold besides the chat and the steps."""

    base: Request
    """Her instructions, the tools that she is shown, and how to sample."""
    pinned: tuple[Fact, ...] = ()
    standing: str = ""
    usable_tools: tuple[str, ...] = ()
    """Those that she is shown, or could be."""
    facts: tuple[Fact, ...] = ()
    recalled: str = ""
    """Those facts, the project, the passages and past chats, in words."""
    parts: tuple[Part, ...] = ()
    examples: tuple[ChatMessage, ...] = ()
    """A task's are given as turns, which even a tiny model follows."""
    without: tuple[str, ...] | None = ()
    """Earlier turns that she may not see. None is all of them."""

    @property
    def opening(self) -> str:
        """Of the user's message."""
        return joined(self.parts) + self.recalled

    @property
    def shown_tools(self) -> tuple[str, ...]:
        return tuple(tool.name for tool in self.base.tools)

    @property
    def coaching(self) -> str:
        """What she should follow, and not recite."""
        return joined([each for each in self.parts if each.kind in _COACHING])

    @property
    def readings(self) -> str:
        return joined([each for each in self.parts if each.kind in ("situation", "time")])

    def uncoached(self) -> "Briefing":
        return replace(self, parts=tuple(each for each in self.parts if each.kind not in _COACHING))


def _tokens_in(text: str) -> float:
    """An estimate: asking the model could mean crossing a network."""
    return len(text.encode()) / 3.5


class Briefer:
    def __init__(self, recall: Recall, guidance: Guidance, tools: Toolbox, behaviour: Behaviour) -> None:
        self.read_ahead: Sequence[Part] = ()
        """The preface that the model has already read, and that so costs no time."""
        self._recall = recall
        self._guidance = guidance
        self._tools = tools
        self._behaviour = behaviour

    def prefix(
        self,
        persona: Persona,
        options: Options,
        chat: str | None,
        policy: ModelPolicy,
        profile: Profile,
        count: Count,
    ) -> Briefing:
        """The part that is known before the message is."""
        pinned, room = self._recall.pinned(persona), policy.abilities.context
        standing = self._recall.standing(persona, pinned, policy.tools)
        # A character is about a third of a token, and the conversation needs most of the room.
        parts = (persona.system(policy.brief_prompt), standing[:room], options.instructions)
        system = ChatMessage("system", "\n\n".join(filter(None, parts)).strip())
        offered = (
            self._tools.offered(persona.memory) if policy.abilities.calls_tools and not persona.task else {}
        )
        base = replace(
            request_for(options.applied_to(profile), [system], options.seed),
            tools=tuple(tool.spec for tool in offered.values() if policy.tools == "all"),
            unseen_tools=tuple(offered),
            exact_date=False,
        )
        while base.tools and count(base) > room * _MOST_FOR_TOOLS:
            base = replace(base, tools=base.tools[:-1])
        usable = tuple(offered) if policy.tools == "needed" else tuple(tool.name for tool in base.tools)
        # Without a key, nothing of a guest's reaches the disk.
        return Briefing(
            replace(base, cache_key=None if self._tools.guest else chat or ""),
            tuple(pinned),
            standing,
            usable,
        )

    def brief(
        self, prefix: Briefing, turn: TurnInput, kind: Kind, context: Context, policy: ModelPolicy
    ) -> Briefing:
        seeded, room = turn.options.seed is not None, policy.abilities.context * _MOST_OF_CONTEXT
        speed = None if seeded else policy.abilities.reading_speed
        in_time = max(_SECONDS * (speed or _UNMEASURED) - _tokens_in(turn.text), _LEAST)
        facts = context.facts
        while (
            len(facts) > 1 and _tokens_in(worded([each.text for each in facts], [], context.project)) > room
        ):
            facts = facts[:-1]
        recalled = worded(
            [each.text for each in facts], context.passages, context.project, context.said, context.digest
        )
        recalled += f"{context.scope}\n\n" * bool(context.scope)
        spent, parts = _tokens_in(recalled), self._guidance.preface(turn.persona, turn.previous, turn.text)
        free = [
            part for part, read in zip(parts, self.read_ahead, strict=False) if part == read and not seeded
        ]
        with suppress(StoreError):  # a damaged index need not cost the reply
            parts += self._guidance.for_message(turn, kind, context, policy, prefix.shown_tools)
        ranked = sorted(parts, key=lambda each: (*_RANKS, *_HINTS).index(each.kind))
        for part in (each for each in ranked if each not in free):
            if spent + _tokens_in(part.text) <= (min(in_time, room) if part.kind in _HINTS else room):
                spent += _tokens_in(part.text)
            else:
                parts.remove(part)
        shown = (
            turn.persona.examples_for(turn.text)
            if turn.persona.task and self._behaviour.on("examples")
            else []
        )
        pairs = ((ChatMessage("user", each.user), ChatMessage("assistant", each.reply)) for each in shown)
        return replace(prefix, facts=facts, recalled=recalled, parts=tuple(parts), examples=sum(pairs, ()))
