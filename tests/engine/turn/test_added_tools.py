"""A tool that is added in wiring.py, as docs/architecture.md describes."""

import pytest

from engine import wiring
from engine.inference.seam import ToolCall
from engine.tools.tool import tool
from engine.tools.toolbox import Toolbox

CLAIM = "I've set a reminder for you."


def count_words(_, text: str) -> str:
    """Count the words in a text."""
    return str(len(text.split()))


def stick_note(caller, text: str) -> str:
    """Stick a note on the fridge."""
    caller.did(f"Stuck: {text}", "reminder", {})
    return "Stuck."


@pytest.mark.parametrize("billions", [3, 9])
@pytest.mark.parametrize(("added", "may_claim"), [(count_words, False), (stick_note, True)])
def test_it_is_called_once_and_she_may_claim_to_have_acted_only_if_it_did(
    talk_with, monkeypatch, billions, added, may_claim
):
    monkeypatch.setattr(
        wiring, "Toolbox", lambda *parts, guest: Toolbox(*parts[:-1], [tool(added)], guest=guest)
    )
    call, name = ToolCall(added.__name__, {"text": "one two"}), added.__name__
    turn = talk_with(call, f"There are two. {CLAIM}", parameters=billions * 10**9, odds={name: 1})("one two?")
    assert [(use.name, use.status) for use in turn.tools] == [(name, "done")]
    assert turn.reply.startswith("There are two.") and (CLAIM in turn.reply) == may_claim
