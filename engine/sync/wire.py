"""The model seam and Luna's errors, as JSON. A key that this version does not know is passed over."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from engine import errors
from engine.inference.seam import Called, Echo, End, ModelEvent, Said, Thought, Wrote
from engine.records import record
from engine.types import Alternative, Token

PROTOCOL, OLDEST = 2, 2
"""The version of the link that this Luna speaks, and the oldest that she still can."""
VERSIONS = "Luna-Link"
"""The header that gives both."""
_EVENTS: dict[str, type[ModelEvent]] = {
    "thought": Thought,
    "wrote": Wrote,
    "called": Called,
    "end": End,
    "echo": Echo,
}
_TAGS = {kind: tag for tag, kind in _EVENTS.items()}
_KEPT = (errors.MessageTooLongError, errors.NoModelError, errors.ModelError, errors.InputError)


def event_to(event: ModelEvent) -> dict[str, Any]:
    if isinstance(event, Said):  # there is one for each token, and `asdict` is slow
        others = [(other.text, other.p) for other in event.token.alternatives]
        return {"is": "said", "answer": event.answer, "token": (event.token.text, event.token.p, others)}
    return {"is": _TAGS[type(event)], **asdict(event)}


def event_from(sent: Mapping[str, Any]) -> ModelEvent | None:
    if sent["is"] == "said":
        text, p, others = sent["token"]
        return Said(Token(text, p, tuple(Alternative(*other) for other in others)), sent["answer"])
    return record(_EVENTS[sent["is"]], sent) if sent["is"] in _EVENTS else None


def error_to(error: errors.LunaError) -> dict[str, str]:
    kind = next((kind for kind in _KEPT if isinstance(error, kind)), errors.LinkError)
    return {"type": kind.__name__, "message": str(error)}


def error_from(sent: Mapping[str, Any], speaker: str) -> errors.LunaError:
    kind = next((kind for kind in _KEPT if kind.__name__ == sent.get("type")), errors.LinkError)
    return kind(f"{speaker} says: {sent.get('message')}")
