"""Putting a question to the model as a chat would, as far as the sentence that answers it."""

import threading
from dataclasses import replace

from engine.inference.seam import ChatMessage, ChatModel, ModelEvent, Said
from engine.models.profile import Profile
from engine.persona.persona import shipped
from engine.review.claims import lead_end
from engine.review.fit import Fit
from engine.runtime.generation import Generation, request_for
from engine.runtime.policy import policy_for
from engine.types import LUNA

_LONGEST = 56  # tokens


def lead_of(
    model: ChatModel, profile: Profile, fit: Fit, question: str, seed: int, stop: threading.Event
) -> Generation | None:
    """None if `stop` was set by somebody else. It is set here once the sentence has ended."""
    system = shipped()[LUNA].system(policy_for(model.abilities, profile).brief_prompt)
    request = request_for(profile, [ChatMessage("system", system), ChatMessage("user", question)], seed)
    request = replace(
        request, stable=1, aside=True, max_tokens=_LONGEST, thinking_budget=0, probe=fit.probe("risk")
    )
    events, text, ended = list[ModelEvent](), "", False
    for event in model.generate(request, stop):
        events.append(event)
        if isinstance(event, Said) and not stop.is_set():
            text += event.token.text
            if ended := lead_end(text, question) < len(text):
                stop.set()
    written = Generation.of(events)
    return written if ended or written.end.reason != "stopped" else None
