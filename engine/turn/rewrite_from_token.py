"""Writing a saved reply again from one of its runners-up. Its tools are not run again."""

from dataclasses import dataclass, replace
from typing import cast

from engine.errors import InputError
from engine.intents.intent import Intent
from engine.prompt.inputs import TurnInput
from engine.prompt.steps import steps_of
from engine.runtime.generation import Generation
from engine.turn.checks.verdict import checked
from engine.turn.draft import Draft
from engine.turn.fall_back_to_this_device import with_fallback
from engine.turn.generator import Generator
from engine.turn.pipeline import Pipeline
from engine.turn.stream import Stream
from engine.types import Alternative, Kind, Text, Thinking, Token, Turn


@dataclass(frozen=True)
class RewriteFromToken:
    earlier: Turn
    begun: Generation
    complete: bool
    """The user picked the end of the reply, so there is nothing to add."""

    @classmethod
    def of(cls, turn: Turn, token: int, alternative: int) -> "RewriteFromToken":
        if not (0 <= token < len(turn.tokens) and 0 <= alternative < len(turn.tokens[token].alternatives)):
            raise InputError(f"That reply has no runner-up {alternative} for token {token}.")
        old = turn.tokens[token]
        others = list(old.alternatives)
        pick = others.pop(alternative)
        if "\ufffd" in pick.text:
            raise InputError("That runner-up is only part of a character, so she cannot go on from it.")
        others = sorted([*others, Alternative(old.text, old.p)], key=lambda other: -other.p)
        picked = [Token(pick.text, pick.p, tuple(others), picked=True)] if pick.text else []
        thinking = turn.rounds[-1].thinking if turn.rounds else ""
        return cls(turn, Generation((*turn.tokens[:token], *picked), thinking), complete=not pick.text)

    def run(self, pipeline: Pipeline, turn: TurnInput, intent: Intent, stream: Stream) -> Turn:
        def written_on(draft: Draft, model: Generator) -> Draft:
            draft, begun = (
                model.briefed(pipeline.find_need(draft, model, ask=bool(self.earlier.sources))),
                self.begun,
            )
            if begun.thinking:
                stream.emit(Thinking(begun.thinking))
            for token in begun.tokens:
                stream.emit(Text(token))
            rest = Generation()
            if not self.complete:
                rest = model.write(draft, may_call=False, start=begun.text, start_thinking=begun.thinking)
            tokens, unmeasured = (
                ((), begun.text + rest.text) if rest.unmeasured else (begun.tokens + rest.tokens, "")
            )
            whole = replace(
                rest, tokens=tokens, unmeasured=unmeasured, thinking=begun.thinking + rest.thinking
            )
            return replace(draft, answer=whole, error=rest.error)

        turn, intent = (
            replace(turn, mood=self.earlier.mood),
            replace(intent, kind=cast(Kind, self.earlier.kind)),
        )
        model = pipeline.generator(turn, stream)
        draft = pipeline.recalled(Draft(turn, intent, steps=steps_of(self.earlier)))
        draft = with_fallback(draft, model, written_on)
        return pipeline.record(checked(draft, model, pipeline.checks, pipeline.last_checks), model)
