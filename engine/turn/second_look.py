"""After her first answer: ask again if it was shaky, check what has no source, and say if she is unsure."""

import re
import time
from contextlib import suppress
from dataclasses import replace

from engine.behaviour import Behaviour
from engine.errors import LunaError, MessageTooLongError
from engine.language.words import words
from engine.memory.insights import Insights
from engine.review import risk
from engine.review.claims import Claim, claims, main_claim, same
from engine.review.confidence import confidence
from engine.review.flags import already_hedges
from engine.turn.prompts import prompts
from engine.turn.rounds import Rounds, permitted
from engine.turn.speaker import Pass
from engine.turn.work import Work
from engine.types import Attempt, Checking, Round, Step, Token

_VOTES = 2
_VOTE_HEAT = 0.7  # cooler, and she would only repeat herself
_SLACK = 12  # tokens that a vote may run past her first answer
_MORE_THINKING = 4
_ANSWERING = ("open", "reasoning", "memory", "project")
_CANNOT_CHECK = (
    "set_reminder",
    "change_reminder",
    "list_reminders",
    "edit_file",
    "introspect",
    "self_status",
    "get_datetime",
    "calculate",
    "remember_fact",
    "update_fact",
    "forget_fact",
    "update_project",
    "search_history",
    "reflect_now",
)


class SecondLook:
    def __init__(self, rounds: Rounds, behaviour: Behaviour, insights: Insights) -> None:
        self._rounds = rounds
        self._behaviour = behaviour
        self._insights = insights

    def take(self, work: Work, *, again: bool = True) -> None:
        """Without `again`, the answer stands as it is, and can only be hedged."""
        if (
            work.finish == "stopped"
            or not work.answer
            or work.kind not in _ANSWERING
            or not work.factual
            or work.backed
        ):
            return
        # A tool may have acted, and without probabilities there is nothing to weigh answers by.
        again = again and not work.passages  # with the notes in view, she would only repeat herself
        again = again and work.options.second_look and not work.tools and bool(work.tokens)
        shaky, first = not work.tools and bool(work.tokens) and self._shaky(work), work.answer
        if (
            again
            and self._behaviour.get("second_look") != "off"
            and (shaky or work.kind == "reasoning")
            and self._claim(work, work.answer)
        ):
            shaky = self._ask_again(work, shaky)
        grounding = self._behaviour.get("grounding")
        if grounding == "verify" and again and not work.tools:
            self._verify(work)
        if already_hedges(work.answer):
            return
        if grounding != "flag" and (unfound := _unfound(work)):
            work.hedge = f"I have no source for “{unfound[0]}”, so please check it."
        elif (
            shaky
            and self._behaviour.get("hedging") != "off"
            and (work.answer == first or not any(use.status == "done" for use in work.tools))
        ):
            work.hedge = f"I'm not sure about {self._doubted(work)}, so please check it."

    def _doubted(self, work: Work) -> str:
        """She does not ask the user to check what they told her, or a name that the limit cut short."""
        doubt = (
            self._claim(work, work.answer)
            if work.verdict == "split"
            else risk.shakiest(work.tokens, work.question.text)
        )
        told = {word for fact in work.facts for word in words(fact.text)}
        cut = doubt and work.finish == "length" and doubt.end >= len(work.answer)
        return f"“{doubt.text}”" if doubt and not cut and not doubt.words <= told else "this"

    def _shaky(self, work: Work) -> bool:
        if self._behaviour.get("hedging") == "fixed":
            return risk.unsure_by_fixed_rule(work.tokens, work.question.text)
        return risk.unsure(
            work.tokens, work.question.text, self._insights.recent_risks(work.model or ""), work.backers
        )

    @staticmethod
    def _claim(work: Work, text: str) -> Claim | None:
        worked = work.kind == "reasoning"
        return main_claim(
            claims(text, "" if worked else work.question.text), work.question.text, worked=worked
        )

    def _ask_again(self, work: Work, shaky: bool) -> bool:
        """Returns whether the answer that stands is still in doubt."""
        first = Pass(work.tokens, work.rounds[-1].thinking)
        work.emit(Checking("Taking a second look"))
        start = time.perf_counter()
        try:
            others = self._others(work)
        except MessageTooLongError:
            return shaky
        except LunaError:
            work.verdict = "cancelled"
            return shaky
        work.second_look_s = round(time.perf_counter() - start, 4)
        if work.hurry.is_set():
            work.verdict = "cancelled"
            return shaky
        passes = [first, *others]
        found = [self._claim(work, each.text) for each in passes]
        work.attempts = [
            Attempt(
                each.text,
                confidence(each.tokens),
                each.thinking,
                claim.text if claim else "",
                each.calls[0].name if each.calls else "answer",
            )
            for each, claim in zip(passes, found, strict=True)
        ]
        stands, hers, theirs = 0, found[0], found[1:]
        calling = [each for each in others if each.calls and permitted(work.kind, each.calls[0].name)]
        if hers and (backers := _backers(work, hers, others, theirs)):
            work.verdict, work.backers = "backed", backers
            shaky = shaky and self._behaviour.get("hedging") != "fixed" and self._shaky(work)
        elif calling:
            work.verdict, shaky = "checked", True
            stands = -1 if self._check(work, first, calling[0]) else 0
        elif better := _agreed(others, theirs):
            work.verdict, work.backers, stands = "corrected", len(others) - 1, 1 + better[0]
            work.opening = f"{first.text.rstrip()}\n\nI'm correcting myself: "
            work.tokens, work.finish = better[1], "complete"
            work.rounds[-1] = Round(others[better[0]].thinking)
            shaky = self._shaky(work)
        else:
            work.verdict, work.backers, shaky = "split", 0, True
        if stands >= 0:
            work.attempts[stands] = replace(work.attempts[stands], stood=True)
        return shaky

    def _others(self, work: Work) -> list[Pass]:
        thought = work.usage.reply_tokens - len(work.tokens) if work.rounds[-1].thinking else 0
        if self._behaviour.get("second_look") == "rethink" and work.abilities and work.abilities.thinks:
            budget = _MORE_THINKING * max(work.thinking_budget, 64)
            return self._rounds.quietly(
                work, answers=1, thinking_budget=budget, max_tokens=budget + 2 * len(work.tokens) + 64
            )
        most = thought + len(work.tokens)
        if work.kind != "reasoning" and (claim := self._claim(work, work.answer)):  # the rest is not compared
            most = min(most, thought + 2 * len(_sentences(work.tokens, claim.end) or work.tokens))
        limits = {"thinking_budget": thought} if thought else {}
        return self._rounds.quietly(
            work, answers=_VOTES, least_heat=_VOTE_HEAT, max_tokens=most + _SLACK, **limits
        )

    def _check(self, work: Work, first: Pass, calling: Pass) -> bool:
        work.emit(Checking("Let me check that"))
        if checked := self._with_tools(work, first, [], calling):
            work.opening = f"{first.text.rstrip()}\n\nI'm not sure, so let me check.\n\n"
        return checked

    def _verify(self, work: Work) -> None:
        unfound = _unfound(work)
        checking = tuple(name for name in work.usable_tools if name not in _CANNOT_CHECK)
        if unfound and not work.hurry.is_set() and checking and work.kind != "reasoning":
            work.need = replace(work.need, tools=checking)
            first = Pass(work.tokens, work.rounds[-1].thinking)
            told = prompts()["verify"].format(details=", ".join(unfound))
            if self._with_tools(
                work, first, [Round(first.thinking, "nudge", said=first.text, told=told)], None
            ):
                work.attempts = work.attempts or [
                    Attempt(first.text, confidence(first.tokens), first.thinking, unfound[0])
                ]
                work.verdict, work.opening = "checked", ""

    def _with_tools(self, work: Work, first: Pass, rounds: list[Round], calling: Pass | None) -> bool:
        """Go round again. Unless a tool gave a result and she then answered, her first answer stands."""
        last, finish = work.rounds[-1], work.finish
        work.rounds, work.tokens = [*work.rounds[:-1], *rounds], []
        work.keep_on_show(f"{work.lost}{first.text.rstrip()}\n\n")
        work.emit(Step("check"))
        with suppress(LunaError):
            self._rounds.run(work, begun=calling)
        if work.answer and any(use.status == "done" for use in work.tools):
            return True
        steps = [each for each in work.rounds if each.then != "answer"]
        work.rounds, work.tokens, work.unmeasured, work.finish = [*steps, last], first.tokens, "", finish
        return False


def _unfound(work: Work) -> list[str]:
    return [each.text for each in work.seen().specifics() if each.source is None]


def _backers(work: Work, hers: Claim, others: list[Pass], theirs: list[Claim | None]) -> int:
    """How many of the others hold the best supported of her claims. A worked problem has only its last."""
    if work.kind == "reasoning":
        return sum(bool(claim and same(hers, claim)) for claim in theirs)
    held = [claims(each.text, work.question.text) for each in others]
    mine = [claim for claim in claims(work.answer, work.question.text) if claim.number == hers.number]
    return max(sum(any(same(claim, other) for other in each) for each in held) for claim in mine)


def _agreed(others: list[Pass], theirs: list[Claim | None]) -> tuple[int, list[Token]] | None:
    """If the others all say one thing: which says it best, and its whole sentences."""
    if not all(claim and theirs[0] and same(claim, theirs[0]) for claim in theirs):
        return None
    whole = [
        (number, each.tokens if each.end.reason == "complete" else _sentences(each.tokens, claim.end))
        for number, (each, claim) in enumerate(zip(others, theirs, strict=True))
        if claim
    ]
    return max((each for each in whole if each[1]), key=lambda each: confidence(each[1]) or 0, default=None)


def _sentences(tokens: list[Token], past: int) -> list[Token]:
    """The tokens up to the end of the sentence that holds character `past`. Empty if it never ends."""
    end = re.compile(r"(?<![A-Z])[.!?][\"”)]*(?=\s)|\n").search("".join(token.text for token in tokens), past)
    length = 0
    for count, token in enumerate(tokens, 1):
        length += len(token.text)
        if end and length >= end.end():
            return tokens[:count]
    return []
