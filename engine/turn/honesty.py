"""Holding a reply to what was done: no claim of a step that was not taken, and no false account of one."""

from contextlib import suppress

from engine.commands.chatter import is_creative
from engine.commands.route import Outcome
from engine.errors import LunaError
from engine.inference.seam import capable
from engine.inference.splitter import cut
from engine.language.words import sentences
from engine.review.accounts import strays
from engine.review.confidence import confidence
from engine.review.promises import claims_to
from engine.tools.toolbox import ACTING
from engine.turn.questions import question
from engine.turn.speaker import Speaker
from engine.turn.work import Work
from engine.types import Checking, Draft

NOTHING_DONE = "I haven't saved, set or changed anything. Ask me to, if you'd like that."
_EXACT = ACTING | {"calculate", "get_datetime", "list_reminders"}
"""Their results are in words fit for the user."""
_MOST_ASKED = 6  # sentences
_CLAIMS = 0.6


class Honesty:
    def __init__(self, speaker: Speaker) -> None:
        self._speaker = speaker

    def check(self, work: Work) -> Outcome | None:
        """It may take sentences out of her answer. Returns code's words, if they must stand in its place."""
        if not work.answer or work.capsule.task:
            return None
        done = [use for use in work.tools if use.status == "done"]
        if done and work.tool_mode != "all" and all(use.name in _EXACT for use in done):
            results = "\n".join(use.result for use in done)
            told = [work.question.text, results, work.recalled, *(str(use.arguments) for use in done)]
            if next(strays(work.answer, "\n".join(told)), None):
                return _withdrawn(work, "misreported", results)
        if any(use.name not in _EXACT - ACTING for use in done) or not (claims := self._claims(work)):
            return None
        if sum(len(work.answer[start:end]) for start, end in claims) >= len(work.answer.strip()):
            return _withdrawn(work, "claimed", NOTHING_DONE)
        work.drafts.append(Draft(work.answer, "claimed", confidence(work.tokens)))
        for start, end in reversed(claims):
            _remove(work, start, end)
        work.owning_up = NOTHING_DONE
        return None

    def _claims(self, work: Work) -> list[tuple[int, int]]:
        """Her sentences that claim an action, each with the space after it. A draft's "I" is the user."""
        text = work.answer
        if (work.need.word == "write" or is_creative(work.question.text)) and not work.need.tools:
            return []
        starts = [start for start, _ in sentences(text)]
        spans = list(zip(starts, [*starts[1:], len(text)], strict=False))
        found = [span for span in spans if claims_to(text[span[0] : span[1]], ACTING)]
        tried = any(use.name in ACTING for use in work.tools)
        if work.abilities and capable(work.abilities) and (tried or work.need.near_an_action):
            work.emit(Checking("Going over it"))
            statements = [span for span in spans if span not in found and "?" not in text[span[0] : span[1]]]
            with suppress(LunaError):
                for start, end in statements[:_MOST_ASKED]:
                    odds = self._speaker.odds(work, question("claims"), text[start:end].strip())
                    found += [(start, end)] * (odds.get("yes", 0) >= _CLAIMS)
        return sorted(found)


def _remove(work: Work, start: int, end: int) -> None:
    if work.unmeasured:
        work.unmeasured = work.unmeasured[:start] + work.unmeasured[end:]
    else:
        rest = list(work.tokens)
        kept, _ = cut(rest, start), cut(rest, end - start)
        work.tokens = kept + rest


def _withdrawn(work: Work, fault: str, words: str) -> Outcome:
    work.drafts.append(Draft(work.answer, fault, confidence(work.tokens)))
    work.tokens, work.unmeasured, work.finish = [], "", "complete"
    return Outcome(words)
