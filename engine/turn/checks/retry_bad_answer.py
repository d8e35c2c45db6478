"""An answer that is out of character, leaks her notes or repeats itself is tried again, once."""

from dataclasses import dataclass, replace
from itertools import pairwise

from engine.behaviour import Behaviour
from engine.memory.conversations import Conversations
from engine.persona import grader
from engine.prompt.texts import prompts
from engine.review.flags import review
from engine.turn.checks.verdict import Accept, Retry, Verdict
from engine.turn.draft import Draft
from engine.turn.generator import Generator
from engine.types import Checking

_EARLIER = 20  # messages
_VERDICT = 8  # tokens


@dataclass(frozen=True)
class RetryBadAnswer:
    _behaviour: Behaviour
    _conversations: Conversations

    def __call__(self, draft: Draft, model: Generator) -> Verdict:
        wanted = self._behaviour.get("grading")
        turn = draft.turn
        told = draft.briefing
        capable = model.policy.capable
        if (
            wanted == "off"
            or not turn.options.second_look
            or draft.uses
            or model.stream.hurry.is_set()
            or not told
        ):
            return Accept()
        thread = self._conversations.thread(turn.question.parent, _EARLIER)
        turns = [(asked, reply) for asked, reply in pairwise(thread) if reply.model]
        earlier = [(asked.text, reply.answer) for asked, reply in turns]
        flags = {flag["name"] for flag in review(draft.seen()).flags}
        instructions = f"{turn.persona.system(model.policy.brief_prompt)}\n{told.coaching}"
        fault = grader.fault(turn.persona, turn.text, draft.text, flags, instructions, earlier)
        if not (fault := fault or "rubric" * (wanted == "model" and capable and _fails_rubric(draft, model))):
            return Accept()
        # A model that has copied itself does so again if it can see the copy. A small one copies any.
        copied = tuple(turns[at][0].id for at in grader.copied(turn.text, draft.text, earlier))
        told = replace(told, without=None if copied and not capable else copied)
        if fault == "leaked" and told.coaching:  # one more note would be one more to recite
            return Retry(fault, "", told.uncoached())
        return Retry(fault, prompts()["again"].format(fault=grader.FAULTS[fault]) * capable, told)


def _fails_rubric(draft: Draft, model: Generator) -> bool:
    """Only an explicit FAIL does. The question follows the chat, whose cache it would otherwise cost."""
    if not (rubric := draft.turn.persona.rubric):
        return False
    model.stream.emit(Checking("Going over it"))
    asked = prompts()["grade"].format(rubric=rubric, user=draft.turn.text[:600], reply=draft.text[:1500])
    (word,) = model.write_unseen(draft, instead=asked, may_call=False, thinking_budget=0, max_tokens=_VERDICT)
    return word.text.strip(" .*\n") == "FAIL" and not model.stream.hurry.is_set()
