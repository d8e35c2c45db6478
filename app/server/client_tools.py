"""Which of a client's tools a message may need. Open WebUI sends dozens with every message."""

import threading
from collections.abc import Sequence

from app.server.chat_request import ChatRequest, Tool
from engine import Companion
from engine.inference.seam import ModelEvent
from engine.language.words import shortened
from engine.prompt.needs import both_ends
from engine.prompt.questions import question
from engine.runtime.generation import Generation
from engine.runtime.policy import ModelPolicy, policy_for

_SHOWN, _ABOUT = 4, 120  # tools, and characters on each
_MANY = 8
_WANTED = 0.3  # odds


def needed(
    luna: Companion, caller: str, text: str, tools: Sequence[Tool], stop: threading.Event
) -> list[Tool]:
    """A large model judges for itself. Tools stop a small one conversing, so it is asked first."""
    host = luna.links.model_host
    model = host.model("")
    policy = policy_for(host.abilities(model.name, stop), luna.models.profile(model))
    if not policy.abilities.calls_tools or policy.tools != "needed":
        return list(tools) if policy.abilities.calls_tools else []
    lines = [f"{each.function.name}: {shortened(each.function.description or '', _ABOUT)}" for each in tools]
    scores = luna.ranking.scores(text[:1000], [line.replace("_", " ") for line in lines], stop)
    nearest = sorted(sorted(range(len(tools)), key=lambda at: -scores[at])[:_SHOWN])
    asked, events = question("client_tool"), list[ModelEvent]()
    listed = "".join(f"- {lines[at]}\n" for at in nearest)
    host.generate(
        caller, model.name, asked.request(f"{listed}Message: {both_ends(text)}"), stop, events.append
    )
    written = Generation.of(events)
    odds = asked.odds(written.tokens, written.text)
    return [tools[at] for at in nearest] if not odds or odds.get("yes", 0) >= _WANTED else []


def narrowed(asked: ChatRequest, policy: ModelPolicy) -> ChatRequest:
    """To word a tool's result, a small model is shown no more of a long list than it has called."""
    if policy.tools != "needed" or len(asked.tools or ()) <= _MANY or asked.messages[-1].role != "tool":
        return asked
    called = {call.function.name for each in asked.messages for call in each.tool_calls or ()} | {
        asked.must_call
    }
    return asked.model_copy(
        update={"tools": [each for each in asked.tools or () if each.function.name in called]}
    )
