"""Made to call, a model picks from its list, and may pick wrongly. So a pick that nobody named is checked."""

from dataclasses import replace

from engine.inference.seam import ToolCall
from engine.language.words import stems
from engine.prompt.needs import both_ends
from engine.prompt.questions import question
from engine.tools.toolbox import Toolbox
from engine.turn.draft import Draft
from engine.turn.generator import Generator

_PICKS = {"change_reminder": "which", "forget_fact": "fact", "update_project": "name"}
"""The argument that picks from a list."""
# The odds that the message speaks of an item. Alone they mislead, unless they are high.
_NAMED, _PLAINLY_NAMED = 0.4, 0.7
_ONLY_A_MOVE = 0.6  # odds


def no_more_than_asked(call: ToolCall, draft: Draft) -> ToolCall:
    """Asked to put a reminder off, it may cancel it."""
    cancels = call.name == "change_reminder" and call.arguments.get("action") == "cancel"
    only_a_move = cancels and draft.need.odds.get("move", 0) >= _ONLY_A_MOVE
    return replace(call, arguments={**call.arguments, "action": "move"}) if only_a_move else call


def with_named_item(call: ToolCall, tools: Toolbox, draft: Draft, model: Generator) -> ToolCall | None:
    """None if the message speaks of none of the items that it could pick, or of several."""
    if call.name not in _PICKS or (call.name == "update_project" and draft.need.sure):
        return call  # news of a project seldom names it
    picked, turn = str(call.arguments.get(_PICKS[call.name], "")), draft.turn

    def named(item: str) -> float:
        return model.odds(question("named"), f"Item: {item}\nMessage: {both_ends(turn.text)}").get("yes", 0)

    if stems(picked) & stems(turn.text):
        return call
    items, last = tools.items(call.name, turn.text), stems(turn.previous.text if turn.previous else "")
    in_question = sum(stems(each) <= last for each in items) <= 1  # a list of them names none
    if (in_question and stems(picked) & last) or (stems(picked) and named(picked) >= _NAMED):
        return call
    if not draft.need.sure:
        return None
    worded = [each for each in items if stems(each) & stems(turn.text)]
    meant = [each for each in worded or items if named(each) >= (_NAMED if worded else _PLAINLY_NAMED)]
    return picking(call, meant[0]) if len(meant) == 1 else None


def picking(call: ToolCall, item: str) -> ToolCall:
    return replace(call, arguments={**call.arguments, _PICKS[call.name]: item})
