"""All that depends on which model answers. Nothing else asks a model's size."""

from dataclasses import dataclass
from typing import Literal

from engine.inference.seam import Abilities
from engine.models.profile import Profile

ToolMode = Literal["off", "needed", "all"]
_TINY, _CAPABLE, _TAKES_HINTS, _LARGE = 5 * 10**8, 10**9, 2 * 10**9, 7 * 10**9  # parameters


@dataclass(frozen=True)
class ModelPolicy:
    abilities: Abilities
    capable: bool
    """It is trusted to work a problem in steps, to word a result, and to judge a message."""
    tools: ToolMode
    """Which it is shown. A small model that sees them all stops conversing."""
    asked_needs: bool
    """It is first asked what a message needs."""
    reads_needs_ahead: bool
    brief_prompt: bool
    takes_hints: bool
    """A smaller one recites what it is told of its mood."""
    sees_examples: bool
    """A smaller one takes an example's details for the user's."""
    outside: bool = False
    """It is a model server on another machine."""


def policy_for(abilities: Abilities, profile: Profile, *, task: bool = False) -> ModelPolicy:
    """A server of unknown size is taken for a large model. A `task` has no tools."""
    known, size = abilities.parameters is not None, abilities.parameters or _LARGE
    tools: ToolMode = (
        "all" if profile.tools == "all" or (profile.tools == "auto" and size >= _LARGE) else "needed"
    )
    if task or profile.tools == "off" or not abilities.calls_tools:
        tools = "off"
    may_think = abilities.thinks and profile.thinking_budget > 0
    # Such a server may keep one prompt's cache, which a question would cost the chat.
    asked = not task and (tools == "needed" or (known and (tools == "all" or may_think)))
    return ModelPolicy(
        abilities,
        capable=size >= _CAPABLE,
        tools=tools,
        asked_needs=asked,
        reads_needs_ahead=asked and known,
        brief_prompt=needs_brief_prompt(abilities.parameters),
        takes_hints=size >= _TAKES_HINTS,
        sees_examples=size >= _LARGE,
    )


def needs_brief_prompt(parameters: int | None) -> bool:
    """A tiny model recites a long one instead of answering."""
    return (parameters or _LARGE) < _TINY
