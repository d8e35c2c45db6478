"""She asks about a fact that may have changed. After a plain reply, she may ask whether to keep one."""

from dataclasses import dataclass

from engine.language.person import reported
from engine.language.phrases import phrase
from engine.memory.fact_doubts import Doubt, FactDoubts
from engine.memory.fact_records import FactRecords
from engine.tools.facts import asking_about
from engine.turn.checks.offer_to_keep_steps import may_ask
from engine.turn.checks.verdict import Accept, Annotate, Verdict
from engine.turn.draft import Draft
from engine.turn.generator import Generator


@dataclass(frozen=True)
class AskAboutFacts:
    _facts: FactRecords
    _doubts: FactDoubts

    def __call__(self, draft: Draft, model: Generator) -> Verdict:
        turn, notes = draft.turn, draft.annotations
        plain = draft.intent.kind in ("open", "small_talk") and "?" not in draft.text[-80:]
        has_room = plain and may_ask(draft) and "facts" in turn.persona.memory and draft.need.word != "write"
        asked = next(iter(draft.context.doubts), None)
        if isinstance(found := asked or (has_room and self._doubts.to_ask(turn.question.id)), Doubt):
            words, context = asking_about(self._facts, found, turn.question, turn.language)
            return Annotate(admission=f"{notes.admission} {words}".lstrip(), for_next=context)
        if found:
            words = phrase("shall_i_remember", turn.language, fact=reported(found.text, turn.language))
            return Annotate(closing=words, for_next={"suggested": found.id})
        return Accept()
