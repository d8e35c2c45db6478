"""Generate, grade, retry: once at most, and never after a tool ran."""

from contextlib import suppress
from itertools import pairwise

from engine.behaviour import Behaviour
from engine.errors import LunaError
from engine.inference.seam import capable
from engine.memory.conversations import Conversations
from engine.persona import grader
from engine.review.confidence import confidence
from engine.turn.prompts import prompts
from engine.turn.rounds import Rounds
from engine.turn.work import Work
from engine.types import Checking, Draft, Step

_EARLIER = 20  # messages


class Grading:
    def __init__(self, rounds: Rounds, behaviour: Behaviour, conversations: Conversations) -> None:
        self._rounds = rounds
        self._behaviour = behaviour
        self._conversations = conversations

    def check(self, work: Work) -> None:
        wanted = self._behaviour.get("grading")
        if (
            wanted == "off"
            or not work.options.second_look
            or work.tools
            or work.hurry.is_set()
            or not work.answer
        ):
            return
        able = bool(work.abilities and capable(work.abilities))
        thread = self._conversations.thread(work.question.parent, _EARLIER)
        turns = [(asked, reply) for asked, reply in pairwise(thread) if reply.model]
        earlier = [(asked.text, reply.answer) for asked, reply in turns]
        if not (
            fault := self._by_rules(work, earlier)
            or ("rubric" if wanted == "model" and able and self._fails(work) else "")
        ):
            return
        first, kept = (
            Draft(work.answer, fault, confidence(work.tokens)),
            (work.tokens, work.unmeasured, work.finish, work.tail, work.told),
        )
        # A model that has copied itself does so again if it can see the copy. A small one copies any.
        work.copied = [turns[at][0].id for at in grader.copied(work.question.text, work.answer, earlier)]
        work.clean_slate = bool(work.copied) and not able
        note = prompts()["again"].format(fault=grader.FAULTS[fault]) if able else ""
        if fault == "leaked" and work.coaching:  # one more note would be one more to recite
            work.uncoached, work.tail, note = True, None, ""
        work.emit(Step("retry"))
        rounds = list(work.rounds)
        with suppress(LunaError):
            self._rounds.again(work, note)
        if work.answer.strip() and work.rounds[-1] is not rounds[-1]:
            work.drafts.append(first)
        else:  # nothing came of it
            (work.tokens, work.unmeasured, work.finish, work.tail, work.told), work.rounds = kept, rounds

    @staticmethod
    def _by_rules(work: Work, earlier: list[tuple[str, str]]) -> str:
        return grader.fault(
            work.capsule,
            work.question.text,
            work.answer,
            {flag["name"] for flag in work.reviewed().flags},
            f"{work.capsule.system(work.abilities.parameters if work.abilities else None)}\n{work.coaching}",
            earlier,
        )

    def _fails(self, work: Work) -> bool:
        """Only an explicit FAIL does."""
        if not work.capsule.rubric:
            return False
        work.emit(Checking("Going over it"))
        asked = prompts()["grade"].format(
            rubric=work.capsule.rubric, user=work.question.text[:600], reply=work.answer[:1500]
        )
        with suppress(LunaError):
            return self._rounds.judge(work, asked).strip(" .*\n") == "FAIL" and not work.hurry.is_set()
        return False
