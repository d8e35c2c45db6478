"""A second look at a shaky answer: she is asked again, and the answers are compared."""

import re
import time
from dataclasses import dataclass, replace

from engine.behaviour import Behaviour
from engine.errors import LunaError, MessageTooLongError
from engine.language.phrases import phrase
from engine.review.claims import Claim, claims, same
from engine.review.confidence import confidence
from engine.runtime.generation import COMPLETE, Generation
from engine.turn.checks.mark_shaky import MarkShaky, claim_in, may_ask_again
from engine.turn.checks.verdict import Accept, Annotate, Replace, Verdict
from engine.turn.draft import Draft
from engine.turn.generator import Generator
from engine.turn.tool_loop import ToolLoop, permitted
from engine.types import Attempt, Checking, Token

_VOTES = 2
_VOTE_HEAT = 0.7  # cooler, and she would only repeat herself
_SLACK = 12  # tokens that a vote may run past her first answer
_MORE_THINKING = 4


@dataclass(frozen=True)
class Vote:
    _behaviour: Behaviour
    _mark_shaky: MarkShaky
    _tool_loop: ToolLoop

    def __call__(self, draft: Draft, model: Generator) -> Verdict:
        wanted = self._behaviour.on("second_look") and (
            draft.annotations.shaky or draft.intent.kind == "reasoning"
        )
        if not (wanted and may_ask_again(draft) and draft.answer and (hers := claim_in(draft, draft.text))):
            return Accept()
        model.stream.emit(Checking("Taking a second look"))
        start = time.perf_counter()
        try:
            others = self._asked_again(draft, draft.answer, hers, model)
        except LunaError as error:
            return Accept() if isinstance(error, MessageTooLongError) else Annotate(second_look="cancelled")
        draft = draft.annotated(second_look_s=round(time.perf_counter() - start, 4))
        if model.stream.hurry.is_set():
            return Replace(draft.annotated(second_look="cancelled"))
        answers = [each for each in (draft.answer, *others) if each]
        found = [claim_in(draft, each.text) for each in answers]
        decided, stands = self._decided(draft, model, hers, others, found[1:])
        attempts = tuple(
            Attempt(
                *(each.text, confidence(each.tokens), each.thinking, claim.text if claim else ""),
                then=each.calls[0].name if each.calls else "answer",
                stood=at == stands,
            )
            for at, (each, claim) in enumerate(zip(answers, found, strict=True))
        )
        return Replace(decided.annotated(attempts=attempts))

    def _decided(
        self,
        draft: Draft,
        model: Generator,
        hers: Claim,
        others: list[Generation],
        theirs: list[Claim | None],
    ) -> tuple[Draft, int | None]:
        """With the number of the attempt that stands, if one does."""
        first = draft.text.rstrip()
        if _backers(draft, hers, others, theirs):  # which makes it no likelier to be right
            return draft.annotated(second_look="backed"), 0
        if calling := [
            each for each in others if each.calls and permitted(draft.intent.kind, each.calls[0].name)
        ]:
            model.stream.emit(Checking("Let me check that"))
            again = self._tool_loop.check_with_tools(
                draft.annotated(second_look="checked", shaky=True), model, calling[0]
            )
            opening = f"{first}\n\n{phrase('let_me_check', draft.turn.language)}\n\n"
            return (again, 0) if again.answer is draft.answer else (again.annotated(opening=opening), None)
        if better := _agreed(others, theirs):
            draft = replace(
                draft, answer=replace(others[better[0]], tokens=better[1], end=COMPLETE)
            ).annotated(
                second_look="corrected",
                opening=f"{first}\n\n{phrase('correcting', draft.turn.language)} ",
            )
            # An answer that she has talked herself into reads as sure, however wrong it is.
            shaky = draft.annotations.shaky if len(others) == 1 else self._mark_shaky.is_shaky(draft, model)
            return draft.annotated(shaky=shaky), 1 + better[0]
        return draft.annotated(second_look="split", shaky=True), 0

    def _asked_again(
        self, draft: Draft, first: Generation, hers: Claim, model: Generator
    ) -> list[Generation]:
        length = len(first.tokens)
        if (
            self._behaviour.get("second_look") == "rethink"
            and model.policy.abilities.thinks
            and draft.briefing
        ):
            budget = _MORE_THINKING * max(draft.briefing.base.thinking_budget * model.thinks(draft), 64)
            return model.write_unseen(draft, thinking_budget=budget, max_tokens=budget + 2 * length + 64)
        thought = first.end.usage.reply_tokens - length if first.thinking else 0
        if draft.intent.kind != "reasoning":  # what follows the claim is not compared
            length = min(length, 2 * len(_sentences(first.tokens, hers.end) or first.tokens))
        limits = {"max_tokens": thought + length + _SLACK} | ({"thinking_budget": thought} if thought else {})
        return model.write_unseen(draft, instead="", least_heat=_VOTE_HEAT, answers=_VOTES, **limits)


def _backers(draft: Draft, hers: Claim, others: list[Generation], theirs: list[Claim | None]) -> int:
    """How many of the others hold the best supported of her claims. A worked problem has only its last."""
    if draft.intent.kind == "reasoning":
        return sum(bool(claim and same(hers, claim)) for claim in theirs)
    held = [claims(each.text, draft.turn.text) for each in others]
    mine = [claim for claim in claims(draft.text, draft.turn.text) if claim.number == hers.number]
    return max(sum(any(same(claim, other) for other in each) for each in held) for claim in mine)


def _agreed(others: list[Generation], theirs: list[Claim | None]) -> tuple[int, tuple[Token, ...]] | None:
    """If the others all say one thing: which says it best, and its whole sentences."""
    if not all(claim and theirs[0] and same(claim, theirs[0]) for claim in theirs):
        return None
    whole = [
        (number, each.tokens if each.end.reason == "complete" else _sentences(each.tokens, claim.end))
        for number, (each, claim) in enumerate(zip(others, theirs, strict=True))
        if claim
    ]
    return max((each for each in whole if each[1]), key=lambda each: confidence(each[1]) or 0, default=None)


def _sentences(tokens: tuple[Token, ...], past: int) -> tuple[Token, ...]:
    """The tokens up to the end of the sentence that holds character `past`. Empty if it never ends."""
    end = re.compile(r"(?<![A-Z])[.!?][\"”)]*(?=\s)|\n").search("".join(token.text for token in tokens), past)
    length = 0
    for count, token in enumerate(tokens, 1):
        length += len(token.text)
        if end and length >= end.end():
            return tokens[:count]
    return ()
