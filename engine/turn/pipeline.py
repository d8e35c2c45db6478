"""One turn, from the user's message to her saved reply."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from engine.errors import LinkError, ModelError
from engine.intents.intent import Intent
from engine.language.phrases import translated
from engine.prompt.inputs import TurnInput
from engine.prompt.recall import Recall
from engine.turn.answer_without_model import AnswerWithoutModel
from engine.turn.checks.verdict import Check, checked
from engine.turn.draft import Draft
from engine.turn.fall_back_to_this_device import with_fallback
from engine.turn.find_need import FindNeed, worth_asking
from engine.turn.generator import Generator
from engine.turn.read_attachments import ReadAttachments
from engine.turn.record import Record
from engine.turn.stream import Stream
from engine.turn.tool_loop import ToolLoop
from engine.types import Turn


@dataclass(frozen=True)
class Pipeline:
    generator: Callable[[TurnInput, Stream], Generator]
    recall: Recall
    find_need: FindNeed
    read_attachments: ReadAttachments
    answer_without_model: AnswerWithoutModel
    tool_loop: ToolLoop
    checks: Sequence[Check]
    """For an answer of the model's."""
    last_checks: Sequence[Check]
    """For any reply that was put to the model, even if it failed."""
    record: Record

    def run(self, turn: TurnInput, intent: Intent, stream: Stream) -> Turn:
        """The router has found the `intent`. A draft's `outcome` is code's reply, in place of the model's.

        It runs on a thread of its own, so a command never waits for the model, nor the model for a user.
        """
        model = self.generator(turn, stream)
        caution = intent.caution and translated(intent.caution, turn.language)
        draft = self.tool_loop.run_command(Draft(turn, intent).annotated(caution=caution), stream)
        if draft.outcome and not _model_takes_over(draft, model):
            return self.record(draft, model, by_command=True)
        draft = self.recalled(draft)
        draft = with_fallback(draft, model, answer=self._answered)
        draft = checked(draft, model, self.checks, self.last_checks)
        return self.record(draft, model)

    def recalled(self, draft: Draft) -> Draft:
        if draft.outcome:
            draft = replace(draft, outcome=None).annotated(for_next=draft.outcome.context)
        if any("search" in use.name for use in draft.uses):  # the command has already found what she needs
            return draft
        context = self.recall.gather(draft.turn, draft.intent)
        return replace(draft, context=context).citing(each.source() for each in context.passages)

    def _answered(self, draft: Draft, model: Generator) -> Draft:
        draft = self.find_need(draft, model, ask=worth_asking(draft))
        draft = self.read_attachments(draft, model)
        if by_code := self.answer_without_model(draft, model.policy):
            return by_code
        return self.tool_loop.run(draft, model)


def _model_takes_over(draft: Draft, model: Generator) -> bool:
    """To word what a command found, or to answer the rest of the message."""
    intent, done = draft.intent, draft.uses and draft.uses[-1].status == "done"
    if done and (intent.reworded or intent.partly) and draft.outcome and not draft.outcome.final:
        with suppress(ModelError, LinkError):
            return (model.policy.abilities.calls_tools and model.policy.capable) or intent.partly
    return False
